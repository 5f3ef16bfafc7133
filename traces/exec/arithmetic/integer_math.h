// Integer helpers that several instructions share.
#pragma once

#include <algorithm>
#include <limits>

#include "traces/exec/arithmetic/lanes.h"

namespace warpsim::exec {

template <typename T>
inline constexpr bool kIsSigned = std::is_signed_v<T>;

template <typename T>
using Unsigned = std::make_unsigned_t<T>;

// The type of twice the width and the same sign.
template <typename T>
using Twice = std::conditional_t<sizeof(T) == 2, std::conditional_t<kIsSigned<T>, s32, u32>,
                                 std::conditional_t<sizeof(T) == 4, std::conditional_t<kIsSigned<T>, s64, u64>,
                                                    std::conditional_t<kIsSigned<T>, s128, u128>>>;

template <typename T>
constexpr Unsigned<T> high_product(T a, T b) {
  return static_cast<Unsigned<T>>(Twice<T>{a} * Twice<T>{b} >> kBits<T>);
}

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

// The `width` bits of `word` from `position` on, extended by their sign or by zeros.
constexpr s64 field(u64 word, unsigned position, unsigned width, bool is_signed) {
  const u64 bits = word >> position & low_bits(width);
  const u64 sign = is_signed ? u64{1} << (width - 1) : 0;
  return static_cast<s64>((bits ^ sign) - sign);
}

// The nearest value that an integer of `width` bits holds.
template <typename Wide>
constexpr Wide clamp_to(Wide value, unsigned width, bool is_signed) {
  const auto highest = static_cast<Wide>(low_bits(is_signed ? width - 1 : width));
  return std::clamp<Wide>(value, is_signed ? -highest - 1 : 0, highest);
}

constexpr s32 clamp_to_s32(s64 value) { return static_cast<s32>(clamp_to(value, 32, true)); }

}  // namespace warpsim::exec
