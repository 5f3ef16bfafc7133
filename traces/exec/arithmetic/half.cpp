// Arithmetic in f16 and bf16. As in the machine, sums and products are fused multiply-adds with a constant.
#include "traces/exec/arithmetic/families.h"
#include "traces/exec/arithmetic/floating.h"

namespace warpsim::exec {
namespace {

template <typename Format>
u32 fused(u32 a, u32 b, u32 c, Mode mode) {
  using Real = std::conditional_t<std::is_same_v<Format, Half>, float, double>;  // holds any product exactly
  const auto value = [mode](u32 bits) { return widen<Format, Real>(flush_if<Format>(mode, bits)); };
  const Real sum = sum_to_odd(value(a) * value(b), value(c));
  return finish<Format>(mode, flush_tiny<Format>(mode, narrow<Format>(sum), narrow<Format>(2 * sum)));
}

// With .oob, the NaN that a tensor copy puts outside its tensor makes the result 0.
template <typename Format>
u32 fused_in_bounds(u32 a, u32 b, u32 c, Mode mode) {
  constexpr u32 kOutOfBounds = 0x7ff7;
  return (a & Format::kNan) == kOutOfBounds || (b & Format::kNan) == kOutOfBounds ? 0 : fused<Format>(a, b, c, mode);
}

template <typename Format>
Operation decode(Decoder& decoder, Arithmetic kind) {
  decoder.allow({"rn"});
  const u32 mode = take_float_flags(decoder, kFlush | kSaturate | kRelu);
  if (kind == Arithmetic::mad && decoder.take("oob"))
    return bind_alike(decoder, fast<both_halves<fused_in_bounds<Format>, u32, u32, u32>>(mode), 3, mode);
  Operation op =
      bind_alike(decoder, fast<both_halves<fused<Format>, u32, u32, u32>>(mode), kind == Arithmetic::mad ? 3 : 2, mode);
  const auto constant = [&](u32 half) { return decoder.constant(half << 16 | half, Type::b32); };
  if (kind == Arithmetic::mul) {
    op.slots[3] = constant(Format::kSign);
  } else if (kind != Arithmetic::mad) {
    op.slots[3] =
        std::exchange(op.slots[1], constant(kind == Arithmetic::sub ? Format::kSign | Format::kOne : Format::kOne));
  }
  return op;
}

}  // namespace

Operation decode_half(Decoder& decoder, Arithmetic kind) {
  const Type type = type_among(decoder, {Type::f16, Type::f16x2, Type::bf16, Type::bf16x2});
  if (kind == Arithmetic::div) refuse_type(decoder, type);
  return type == Type::f16 || type == Type::f16x2 ? decode<Half>(decoder, kind) : decode<Bfloat>(decoder, kind);
}

}  // namespace warpsim::exec
