// Sixteen bytes worked on at once, with no branches.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__)
#include <smmintrin.h>
#endif

namespace warpsim {

inline constexpr unsigned kByteLanes = 16;
using ByteLanes = std::uint8_t __attribute__((vector_size(kByteLanes)));

inline constexpr ByteLanes kLaneNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

inline ByteLanes load_lanes(const std::uint8_t* bytes) {
  ByteLanes lanes;
  std::memcpy(&lanes, bytes, kByteLanes);
  return lanes;
}
inline void store_lanes(std::uint8_t* bytes, ByteLanes lanes) { std::memcpy(bytes, &lanes, kByteLanes); }

// Hidden, so that a shared library reaches the table directly.
namespace [[gnu::visibility("hidden")]] byte_lanes_detail {
struct alignas(kByteLanes) Filled {
  std::array<std::uint8_t, kByteLanes> bytes;
};
inline constexpr auto kFilled = [] {
  std::array<Filled, 256> all{};
  for (unsigned value = 0; value < all.size(); ++value) all[value].bytes.fill(static_cast<std::uint8_t>(value));
  return all;
}();
}  // namespace byte_lanes_detail

// `value` is below 256. One load is quicker than the three instructions that x86-64's baseline needs.
inline ByteLanes all_lanes(std::size_t value) { return load_lanes(byte_lanes_detail::kFilled[value].bytes.data()); }
inline ByteLanes larger(ByteLanes one, ByteLanes other) { return one > other ? one : other; }
inline ByteLanes smaller(ByteLanes one, ByteLanes other) { return one < other ? one : other; }
// How far each lane of `one` is above that of `other`, or 0.
inline ByteLanes excess(ByteLanes one, ByteLanes other) {
#if defined(__SSE2__)
  return reinterpret_cast<ByteLanes>(_mm_subs_epu8(reinterpret_cast<__m128i>(one), reinterpret_cast<__m128i>(other)));
#else
  return larger(one, other) - other;
#endif
}
// All ones in the lanes that are equal.
inline ByteLanes equal(ByteLanes one, ByteLanes other) { return reinterpret_cast<ByteLanes>(one == other); }

// A bit for each lane of a result of `equal`.
inline unsigned bits_of(ByteLanes lanes) {
#if defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_epi8(reinterpret_cast<__m128i>(lanes)));
#else
  unsigned bits = 0;
  for (unsigned lane = 0; lane < kByteLanes; ++lane) bits |= (lanes[lane] & 1U) << lane;
  return bits;
#endif
}

// The smallest of the sixteen numbers that have a lane of `high` above the same lane of `low`.
inline unsigned smallest_pair(ByteLanes high, ByteLanes low) {
  // Signed, as x86-64's baseline has no minimum of unsigned pairs.
  using Pairs = std::int16_t __attribute__((vector_size(kByteLanes)));
  using Words = std::uint32_t __attribute__((vector_size(kByteLanes)));
  const auto lesser = [](auto one, auto other) {
    const auto first = reinterpret_cast<Pairs>(one), second = reinterpret_cast<Pairs>(other);
    return reinterpret_cast<Words>(first < second ? first : second);
  };
  high ^= 0x80;
  Words pairs =
      lesser(__builtin_shufflevector(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
             __builtin_shufflevector(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
  pairs = lesser(pairs, __builtin_shufflevector(pairs, pairs, 2, 3, 0, 1));
  pairs = lesser(pairs, __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2));
  return (lesser(pairs, pairs >> 16)[0] & 0xffff) ^ 0x8000;
}

// Calls `visit(first)` for each group of `count` bytes, a multiple of kByteLanes from that up to 64.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_group(unsigned count, const Visit& visit) {
  visit(0);
  if (count == kByteLanes) return;
  visit(kByteLanes);
  if (count == 2 * kByteLanes) [[likely]]
    return;
  for (unsigned first = 2 * kByteLanes; first < count; first += kByteLanes) visit(first);
}

// Bit i is set if bytes[i] == value, for i below `count`, which is as above.
[[gnu::always_inline]] inline std::uint64_t find_bytes(const std::uint8_t* bytes, unsigned count, unsigned value) {
  const ByteLanes wanted = all_lanes(value);
  std::uint64_t found = 0;
  for_each_group(count, [&](unsigned first) {
    found |= std::uint64_t{bits_of(equal(load_lanes(bytes + first), wanted))} << first;
  });
  return found;
}

}  // namespace warpsim
