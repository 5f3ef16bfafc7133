// Conversions between floating-point formats.
#include "traces/exec/arithmetic/convert.h"
#include "traces/exec/arithmetic/floating.h"

namespace warpsim::exec {
namespace {

constexpr u32 kToWhole = 64;

// .ftz applies only to an f32 result, or to an f32 source that is not converted to f16.
template <typename Format>
Mode for_format(Mode mode) {
  return std::is_same_v<Format, Single> ? mode : Mode{mode.bits & ~u32{kFlush}};
}

template <typename To, typename From, bool kDirected>
typename To::Bits convert(typename From::Bits bits, Mode mode) {
  const auto value = value_of<From>(std::is_same_v<To, Half> ? bits : flush_if<From>(for_format<From>(mode), bits));
  typename To::Bits result = 0;
  if constexpr (std::is_same_v<To, Double>) {
    result = raw(static_cast<double>(value));
  } else if constexpr (std::is_same_v<To, Single> && !(kDirected && From::kWidth == 64)) {
    result = raw(static_cast<float>(value));
    if constexpr (std::is_same_v<From, Half>) result = raw(canonical(value));
  } else if constexpr (kDirected) {
    result = narrow<To>(value, rounding_of(mode));
  } else {
    result = narrow<To>(value);
  }
  if constexpr (std::is_same_v<To, Single> && From::kWidth == 64) {
    result = flush_tiny<To>(mode, result,
                            kDirected ? narrow<To>(2 * value, rounding_of(mode)) : raw(static_cast<float>(2 * value)));
  }
  return finish<To>(for_format<To>(mode), result);
}

template <typename Format, typename Bits = typename Format::Bits>
Bits to_whole(Bits bits, Mode mode) {
  const auto whole =
      round_to_whole(value_of<Format>(flush_if<Format>(for_format<Format>(mode), bits)), rounding_of(mode));
  if constexpr (Format::kWidth == 16) {
    return finish<Format>(for_format<Format>(mode), narrow<Format>(whole));
  } else {
    return finish<Format>(for_format<Format>(mode), raw(canonical(whole, whole)));
  }
}

template <bool kTiesAway>
u32 to_tf32(float value, Mode mode) {
  constexpr unsigned kUnused = Single::kFraction - Tf32::kFraction;
  const u32 away = choose(std::isfinite(value), raw(value) + (1U << (kUnused - 1)), raw(value)) >> kUnused;
  const u32 toward_zero = choose(std::isnan(value), Tf32::kNan, raw(value) >> kUnused);
  const u32 rounded = kTiesAway ? away : rounding_of(mode) == Rounding::zero ? toward_zero : narrow<Tf32>(value);
  // With .rna, the machine's .satfinite steps down from a NaN as it does from infinity.
  const u32 step = kTiesAway ? mode.bits / kFinite & u32{is_nan<Tf32>(rounded)} : 0;
  return (finish<Tf32>(mode, rounded) - step) << kUnused;
}

// The 8-bit formats always saturate, and e4m3 has no infinity to saturate from.
template <typename To>
u32 to_byte(float value, Mode mode) {
  constexpr float kLargest = widen<To>(To::kMaxFinite);
  return finish<To>(mode, narrow<To>(choose(std::abs(value) > kLargest, std::copysign(kLargest, value), value)));
}

template <auto kConvert, unsigned kWidth, typename Source>
u32 pack_two(Source upper, Source lower, Mode mode) {
  return kConvert(upper, mode) << kWidth | kConvert(lower, mode);
}

template <typename To>
u32 halves_to_bytes(u32 halves, Mode mode) {
  return pack_two<to_byte<To>, 8>(widen<Half>(halves >> 16), widen<Half>(halves), mode);
}

template <typename From>
u32 bytes_to_halves(u32 bytes, Mode mode) {
  return pack_two<convert<Half, From, false>, 16>(bytes >> 8, bytes, mode);
}

bool is_directed(u32 mode) { return rounding_of(Mode{mode}) != Rounding::nearest; }

template <typename To>
Operation decode_to_halves(Decoder& decoder, u32 mode) {
  const Handler handler = is_directed(mode) ? plain<pack_two<convert<To, Single, true>, 16, u32>>()
                                            : fast<pack_two<convert<To, Single, false>, 16, u32>>(mode);
  const Type from = type_among(decoder, {Type::f32}, 1);
  return bind(decoder, handler, {decoder.type(), from, from}, mode);
}

template <typename To>
Operation decode_to_bytes(Decoder& decoder, u32 mode) {
  if (is_directed(mode) || (mode & kFinite) == 0) decoder.refuse("a conversion to 8 bits needs .rn and .satfinite");
  const Type from = type_among(decoder, {Type::f32, Type::f16x2}, 1);
  if (from == Type::f16x2) return bind(decoder, fast<halves_to_bytes<To>>(), {Type::b16, from}, mode);
  return bind(decoder, fast<pack_two<to_byte<To>, 8, float>>(), {Type::b16, from, from}, mode);
}

Handler scalar_handler(const Decoder& decoder, u32 mode) {
  const Type to = type_among(decoder, {Type::f16, Type::bf16, Type::f32, Type::f64});
  const Type from = type_among(decoder, {Type::f16, Type::bf16, Type::f32, Type::f64}, 1);
  if ((mode & kToWhole) != 0) {
    if (to != from) decoder.refuse("rounding to a whole number needs the same type twice");
    return by_format(decoder, to, []<typename Format>(Format) {
      if constexpr (Format::kWidth >= 32) return fast<to_whole<Format>>();
      return plain<to_whole<Format>>();
    });
  }
  return by_format(decoder, to, [&]<typename To>(To) {
    return by_format(decoder, from, [&]<typename From>(From) {
      if constexpr (std::is_same_v<To, Single> || std::is_same_v<From, Single>) {
        if (!is_directed(mode)) return fast<convert<To, From, false>>(mode);
      }
      return plain<convert<To, From, true>>();
    });
  });
}

}  // namespace

Operation decode_float_to_float(Decoder& decoder) {
  const Type to = decoder.type(0);
  const Type from = decoder.type(1);
  const std::optional<unsigned> to_whole = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"});
  const u32 mode = take_float_flags(decoder, kFlush | kSaturate | kRelu | kFinite) |
                   (to_whole ? *to_whole | kToWhole : take_rounding(decoder));
  if (to == Type::f16x2 && (from == Type::e4m3x2 || from == Type::e5m2x2)) {
    const Handler handler = from == Type::e4m3x2 ? fast<bytes_to_halves<E4m3>>() : fast<bytes_to_halves<E5m2>>();
    return bind(decoder, handler, {to, Type::b16}, mode);
  }
  switch (to) {
    case Type::tf32:
      return bind(decoder, decoder.take("rna") ? fast<to_tf32<true>>() : plain<to_tf32<false>>(),
                  {Type::b32, type_among(decoder, {Type::f32}, 1)}, mode);
    case Type::f16x2:
      return decode_to_halves<Half>(decoder, mode);
    case Type::bf16x2:
      return decode_to_halves<Bfloat>(decoder, mode);
    case Type::e4m3x2:
      return decode_to_bytes<E4m3>(decoder, mode);
    case Type::e5m2x2:
      return decode_to_bytes<E5m2>(decoder, mode);
    default:
      return bind(decoder, scalar_handler(decoder, mode), {to, from}, mode);
  }
}

}  // namespace warpsim::exec
