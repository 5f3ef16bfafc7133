// The floating-point formats that the host has no type for, and conversions to and from them.
// The common paths have no branches or calls, so that loops over lanes become vector code.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace warpsim::exec {

enum class Rounding : std::uint8_t { nearest, zero, down, up };

template <int kExponentBits, int kFractionBits, typename Word = std::uint32_t>
struct FloatFormat {
  using Bits = Word;
  static constexpr int kFraction = kFractionBits;
  static constexpr int kWidth = 1 + kExponentBits + kFractionBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr bool kHasInfinity = kExponentBits != 4;  // e4m3 spends all but one of those codes on numbers

  static constexpr Bits kSign = Bits{1} << (kWidth - 1);
  static constexpr Bits kNan = kSign - 1;  // the one that the GPU's arithmetic gives
  static constexpr Bits kMinNormal = Bits{1} << kFraction;
  static constexpr Bits kOne = kMinNormal * kBias;
  static constexpr Bits kMaxFinite = kHasInfinity ? kSign - kMinNormal - 1 : kNan - 1;
  static constexpr Bits kInfinity = kMaxFinite + 1;
};

using E4m3 = FloatFormat<4, 3>;
using E5m2 = FloatFormat<5, 2>;
using Half = FloatFormat<5, 10>;
using Bfloat = FloatFormat<8, 7>;
using Tf32 = FloatFormat<8, 10>;  // registers hold it in the upper 19 bits
using Single = FloatFormat<8, 23>;
using Double = FloatFormat<11, 52, std::uint64_t>;

template <typename Real>
using FormatOf = std::conditional_t<std::is_same_v<Real, float>, Single, Double>;

template <typename Real>
constexpr auto raw(Real value) {
  return std::bit_cast<typename FormatOf<Real>::Bits>(value);
}

template <typename Format>
constexpr bool is_nan(typename Format::Bits bits) {
  return (bits & Format::kNan) > (Format::kHasInfinity ? Format::kInfinity : Format::kMaxFinite);
}

// Both values are computed first, so this is a blend and never a branch.
template <typename T>
constexpr T choose(bool condition, T yes, T no) {
  return condition ? yes : no;
}

// The exact value of the low Format::kWidth bits.
template <typename Format, typename Real = float>
constexpr Real widen(std::uint32_t bits) {
  using Wide = FormatOf<Real>;
  using Bits = typename Wide::Bits;
  constexpr int kShift = Wide::kFraction - Format::kFraction;
  constexpr Bits kRebias = Wide::kMinNormal * (Wide::kBias - Format::kBias);
  if constexpr (kRebias == 0) {
    return std::bit_cast<Real>(static_cast<Bits>(bits << kShift));
  } else {
    const Bits magnitude = bits & Format::kNan;
    const Bits normal = (magnitude << kShift) + kRebias;
    const Real subnormal =
        std::bit_cast<Real>(normal + Wide::kMinNormal) - std::bit_cast<Real>(kRebias + Wide::kMinNormal);
    const Bits finite = choose(magnitude < Format::kMinNormal, raw(subnormal), normal);
    const Bits sign = Bits{bits & Format::kSign} << (Wide::kWidth - Format::kWidth);
    return std::bit_cast<Real>(sign | choose(magnitude > Format::kMaxFinite, normal | Wide::kInfinity, finite));
  }
}

// The value of a register of any format, in the narrowest host type that holds it.
template <typename Format>
constexpr auto value_of(typename Format::Bits bits) {
  if constexpr (std::is_same_v<Format, Double>) {
    return std::bit_cast<double>(bits);
  } else {
    return widen<Format>(bits);
  }
}

// Rounds to the nearest, ties to even.
template <typename Format, typename Real>
constexpr std::uint32_t narrow(Real value) {
  using Wide = FormatOf<Real>;
  using Bits = typename Wide::Bits;
  constexpr int kShift = Wide::kFraction - Format::kFraction;
  constexpr Bits kRebias = Wide::kMinNormal * (Wide::kBias - Format::kBias);
  const Bits magnitude = raw(value) & Wide::kNan;
  Bits result = (magnitude - kRebias + (Bits{1} << (kShift - 1)) - 1 + (magnitude >> kShift & 1)) >> kShift;
  if constexpr (kRebias != 0) {
    // Added to a number whose last place is the smallest subnormal, the value is rounded by the host.
    constexpr Bits kAnchor = kRebias + Wide::kMinNormal * (kShift + 1);
    const Bits subnormal = raw(std::bit_cast<Real>(magnitude) + std::bit_cast<Real>(kAnchor)) - kAnchor;
    result = choose(magnitude < kRebias + Wide::kMinNormal, subnormal, result);
  }
  result = choose<Bits>(result > Format::kInfinity, Format::kInfinity, result);
  result |= raw(value) >> (Wide::kWidth - Format::kWidth) & Format::kSign;
  return static_cast<std::uint32_t>(choose<Bits>(magnitude > Wide::kInfinity, Format::kNan, result));
}

// Turns the bits of the nearest number into those that `mode` asks for. `excess` is the sign of |nearest| - |exact|.
template <typename Bits>
constexpr Bits redirect(Bits nearest, int excess, bool negative, Rounding mode) {
  const bool outward = mode == (negative ? Rounding::down : Rounding::up);
  if (outward && excess < 0) return nearest + 1;
  return !outward && mode != Rounding::nearest && excess > 0 ? nearest - 1 : nearest;
}

template <typename T>
constexpr int sign_of_difference(T left, T right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

template <typename Format, typename Real>
std::uint32_t narrow(Real value, Rounding mode) {
  const std::uint32_t nearest = narrow<Format>(value);
  const int excess = sign_of_difference(std::abs(widen<Format, Real>(nearest)), std::abs(value));
  return redirect(nearest, excess, std::signbit(value), mode);
}

template <typename Real>
Real round_to_whole(Real value, Rounding mode) {
  // A float, so that vector code can compare it as it does the values.
  const auto kind = static_cast<Real>(static_cast<int>(mode));
  return choose(kind < 2, choose(kind < 1, std::rint(value), std::trunc(value)),
                choose(kind < 3, std::floor(value), std::ceil(value)));
}

// a + b, with the last bit set if it is inexact. Rounding that to fewer bits is the same as rounding the exact sum.
template <typename Real>
constexpr Real sum_to_odd(Real a, Real b) {
  using Format = FormatOf<Real>;
  using Bits = typename Format::Bits;
  const Real sum = a + b;
  const Real b_part = sum - a;
  const Bits error = raw((a - (sum - b_part)) + (b - b_part));
  const bool inexact = (error & Format::kNan) - 1 < Format::kMaxFinite;  // neither zero nor the NaN of an infinite sum
  const Bits toward_zero = raw(sum) - ((error ^ raw(sum)) >> (Format::kWidth - 1));
  return std::bit_cast<Real>(choose(inexact, toward_zero | 1, raw(sum)));
}

// .sat: clamps to [+0, 1], and NaN becomes 0.
template <typename Format, typename Bits = typename Format::Bits>
constexpr Bits saturate(Bits bits) {
  return choose<Bits>(bits > Format::kInfinity, 0, choose(bits > Format::kOne, Format::kOne, bits));
}

// .relu: negative numbers become +0, and NaN stays.
template <typename Format, typename Bits = typename Format::Bits>
constexpr Bits relu(Bits bits) {
  return choose(is_nan<Format>(bits), Format::kNan, choose<Bits>(bits >= Format::kSign, 0, bits));
}

// Hosts differ in which NaN they give, so every arithmetic result passes through here. In f32 the GPU has one NaN. In
// f64 it passes on the payload of an operand. NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself
template <typename Real, typename... Operands>
constexpr Real canonical(Real result, Operands... operands) {
  if constexpr (std::is_same_v<Real, float>) {
    return choose(result != result, std::bit_cast<float>(Single::kNan), result);
  } else {
    std::uint64_t nan = Double::kSign;
    ((nan = choose(operands != operands, raw(operands), nan)), ...);
    return choose(result != result, std::bit_cast<double>(nan | Double::kInfinity | Double::kMinNormal / 2), result);
  }
}  // NOLINTEND(misc-redundant-expression)

}  // namespace warpsim::exec
