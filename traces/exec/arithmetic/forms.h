// What the decoders of value instructions share: choosing a handler by type, binding operands, and float modifiers.
#pragma once

#include <initializer_list>

#include "traces/exec/arithmetic/lanes.h"
#include "traces/exec/decoder.h"

namespace warpsim::exec {

using ptx::Type;

// An operation whose operands, the result first, have exactly these types.
Operation bind(Decoder& decoder, Handler handler, std::initializer_list<Type> types, u32 mode = 0);
// The same for a result and `sources` sources that all have the instruction's type.
Operation bind_alike(Decoder& decoder, Handler handler, unsigned sources, u32 mode = 0);
void expect_operands(const Decoder& decoder, std::size_t count);
// The index of the one of `modifiers` that the instruction must have.
unsigned take_required(Decoder& decoder, std::initializer_list<std::string_view> modifiers);

// The instruction's type number `index`, which is refused unless it is one of `types`.
Type type_among(const Decoder& decoder, std::initializer_list<Type> types, std::size_t index = 0);
[[noreturn]] void refuse_type(const Decoder& decoder, Type type);

// These call `pick` with a value of the C++ type that stands for `type`. Bit types count as unsigned.
template <typename Pick>
Handler by_word(const Decoder& decoder, Type type, Pick pick) {
  if (type == Type::s32) return pick(s32{});
  if (type == Type::s64) return pick(s64{});
  if (type == Type::u32 || type == Type::b32) return pick(u32{});
  if (type == Type::u64 || type == Type::b64) return pick(u64{});
  refuse_type(decoder, type);
}

template <typename Pick>
Handler by_integer(const Decoder& decoder, Type type, Pick pick) {
  if (type == Type::s16) return pick(s16{});
  if (type == Type::u16 || type == Type::b16) return pick(u16{});
  return by_word(decoder, type, pick);
}

// For instructions whose low bits depend on neither the sign nor the higher bits: u32 or u64.
template <typename Pick>
Handler by_row(const Decoder& decoder, Type type, Pick pick) {
  return by_integer(decoder, type, [&]<typename T>(T) { return pick(lane_detail::WordFor<T>{}); });
}

// A FloatFormat; that of one half for a packed type.
template <typename Pick>
Handler by_format(const Decoder& decoder, Type type, Pick pick) {
  if (type == Type::f16 || type == Type::f16x2) return pick(Half{});
  if (type == Type::bf16 || type == Type::bf16x2) return pick(Bfloat{});
  if (type == Type::f32) return pick(Single{});
  if (type == Type::f64) return pick(Double{});
  refuse_type(decoder, type);
}

// Flags in the Mode of a floating-point instruction. The two lowest bits are its Rounding.
enum FloatFlag : std::uint8_t { kFlush = 4, kSaturate = 8, kRelu = 16, kFinite = 32 };

constexpr Rounding rounding_of(Mode mode) { return static_cast<Rounding>(mode.bits & 3); }
u32 take_rounding(Decoder& decoder);                  // .rn, .rz, .rm or .rp; the first by default
u32 take_float_flags(Decoder& decoder, u32 allowed);  // .ftz, .sat, .relu and .satfinite

template <typename Format>
constexpr typename Format::Bits flush_if(Mode mode, typename Format::Bits bits) {
  const typename Format::Bits below = Format::kMinNormal * (mode.bits / kFlush & 1);
  return choose((bits & Format::kNan) < below, bits & Format::kSign, bits);
}

constexpr float flush_if(Mode mode, float value) { return std::bit_cast<float>(flush_if<Single>(mode, raw(value))); }

// The flags that act on a result.
template <typename Format>
constexpr typename Format::Bits finish(Mode mode, typename Format::Bits bits) {
  using Bits = typename Format::Bits;
  const auto with = [mode](u32 flag, Bits changed, Bits same) {
    return same ^ ((same ^ changed) & (Bits{0} - (mode.bits / flag & 1)));
  };
  bits = flush_if<Format>(mode, bits);
  bits = with(kFinite, bits - Bits{(bits & Format::kNan) == Format::kInfinity && Format::kHasInfinity}, bits);
  bits = with(kRelu, relu<Format>(bits), bits);
  return with(kSaturate, saturate<Format>(bits), bits);
}

// Applies a function of one 16-bit element of each source to both halves. A scalar type ignores the upper result.
template <auto kFunction, typename... Words>
u32 both_halves(Words... words, Mode mode) {
  return (kFunction((words & 0xffff)..., mode) & 0xffff) | kFunction((words >> 16)..., mode) << 16;
}

}  // namespace warpsim::exec
