// Sixteen bytes worked on at once, with no branches.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace warpsim {

inline constexpr unsigned kByteLanes = 16;
using ByteLanes = std::uint8_t __attribute__((vector_size(kByteLanes)));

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
inline ByteLanes all_lanes(unsigned value) { return load_lanes(byte_lanes_detail::kFilled[value].bytes.data()); }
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

inline unsigned smallest(ByteLanes lanes) {
  using Halves = std::uint64_t __attribute__((vector_size(kByteLanes)));
  const auto halves = [&] { return reinterpret_cast<Halves>(lanes); };
  lanes = smaller(lanes, reinterpret_cast<ByteLanes>(Halves{halves()[1], halves()[0]}));
  lanes = smaller(lanes, reinterpret_cast<ByteLanes>(halves() >> 32));
  lanes = smaller(lanes, reinterpret_cast<ByteLanes>(halves() >> 16));
  lanes = smaller(lanes, reinterpret_cast<ByteLanes>(halves() >> 8));
  return static_cast<unsigned>(halves()[0] & 0xff);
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
