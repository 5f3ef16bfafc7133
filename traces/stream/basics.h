// The smallest shared vocabulary: time, addresses, lanes and launch dimensions.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace warpsim {

using Cycle = std::uint64_t;    // of the SM clock, unless a name says otherwise
using Address = std::uint64_t;  // a virtual address, or an offset in the shared, local or constant space
using LaneMask = std::uint32_t;

inline constexpr Cycle kNever = std::numeric_limits<Cycle>::max() >> 8;  // leaves room for sums and tags
inline constexpr unsigned kWarpSize = 32;
inline constexpr LaneMask kAllLanes = 0xffffffffU;

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  [[nodiscard]] constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

// Written out because std::popcount is a library call on x86-64's baseline instruction set.
constexpr unsigned count_bits(std::uint32_t bits) {
  bits -= (bits >> 1) & 0x55555555U;
  bits = (bits & 0x33333333U) + ((bits >> 2) & 0x33333333U);
  return (((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U) >> 24;
}

template <typename Mask>
constexpr unsigned lowest_bit(Mask mask) {
  return static_cast<unsigned>(std::countr_zero(mask));
}

// Calls `visit` with the index of each set bit, lowest first.
template <typename Mask, typename Visit>
constexpr void for_each_bit(Mask mask, Visit&& visit) {
  for (; mask != 0; mask &= static_cast<Mask>(mask - 1)) visit(lowest_bit(mask));
}

}  // namespace warpsim
