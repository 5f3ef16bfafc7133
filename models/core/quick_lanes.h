// More work on sixteen bytes, which is quick only with AVX2 or NEON. On x86-64, callers must be WARPSIM_QUICK_LANES.
#pragma once

#include "models/core/byte_lanes.h"

#if defined(__x86_64__)
#define WARPSIM_QUICK_LANES [[gnu::target("avx2,bmi,bmi2,popcnt")]]
#else
#define WARPSIM_QUICK_LANES
#endif

namespace warpsim {

using PairLanes = std::uint16_t __attribute__((vector_size(kByteLanes)));
inline constexpr unsigned kPairLanes = kByteLanes / 2;

inline bool host_has_quick_lanes() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("bmi2") != 0;
#else
  return true;
#endif
}

WARPSIM_QUICK_LANES inline ByteLanes spread(std::uint8_t value) { return ByteLanes{} + value; }

// `changed` in the lanes that are all ones in `where`, and `kept` in those that are zero.
WARPSIM_QUICK_LANES inline ByteLanes replaced(ByteLanes kept, ByteLanes changed, ByteLanes where) {
#if defined(__x86_64__)
  return reinterpret_cast<ByteLanes>(_mm_blendv_epi8(
      reinterpret_cast<__m128i>(kept), reinterpret_cast<__m128i>(changed), reinterpret_cast<__m128i>(where)));
#else
  return (kept & ~where) | (changed & where);
#endif
}

// Zero in those lanes instead.
WARPSIM_QUICK_LANES inline ByteLanes without(ByteLanes kept, ByteLanes where) {
#if defined(__x86_64__)
  return reinterpret_cast<ByteLanes>(
      _mm_andnot_si128(reinterpret_cast<__m128i>(where), reinterpret_cast<__m128i>(kept)));
#else
  return kept & ~where;
#endif
}

// Sums that stop at 255.
WARPSIM_QUICK_LANES inline ByteLanes capped_sum(ByteLanes one, ByteLanes other) {
#if defined(__x86_64__)
  return reinterpret_cast<ByteLanes>(_mm_adds_epu8(reinterpret_cast<__m128i>(one), reinterpret_cast<__m128i>(other)));
#else
  return one + smaller(~one, other);
#endif
}

// The lanes of `table` that `indices` name, by their low four bits. Each is below 128.
WARPSIM_QUICK_LANES inline ByteLanes looked_up(ByteLanes table, ByteLanes indices) {
#if defined(__x86_64__)
  return reinterpret_cast<ByteLanes>(
      _mm_shuffle_epi8(reinterpret_cast<__m128i>(table), reinterpret_cast<__m128i>(indices)));
#else
  ByteLanes found{};
  for (unsigned lane = 0; lane < kByteLanes; ++lane) found[lane] = table[indices[lane] % kByteLanes];
  return found;
#endif
}

// The smallest number, and in the next lane the first lane that holds it.
WARPSIM_QUICK_LANES inline PairLanes smallest_of(PairLanes pairs) {
#if defined(__x86_64__)
  return reinterpret_cast<PairLanes>(_mm_minpos_epu16(reinterpret_cast<__m128i>(pairs)));
#else
  std::uint16_t first = 0;
  for (std::uint16_t lane = 1; lane < kPairLanes; ++lane) first = pairs[lane] < pairs[first] ? lane : first;
  return PairLanes{pairs[first], first};
#endif
}

// `smallest_pair`, in the first lane.
WARPSIM_QUICK_LANES inline PairLanes smallest_pair_quickly(ByteLanes high, ByteLanes low) {
  const auto first = reinterpret_cast<PairLanes>(
      __builtin_shufflevector(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
  const auto second = reinterpret_cast<PairLanes>(
      __builtin_shufflevector(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
  return smallest_of(first < second ? first : second);
}

}  // namespace warpsim
