// Decoders of the mnemonics that integers and floating-point types share. families.cpp picks among them by type.
#pragma once

#include <cstdint>

#include "traces/exec/decoder.h"

namespace warpsim::exec {

enum class Arithmetic : std::uint8_t { add, sub, mul, mad, div, abs, neg, min, max };

Operation decode_integer(Decoder& decoder, Arithmetic kind);
Operation decode_with_carry(Decoder& decoder, Arithmetic kind, bool carry_in);  // add, sub and mad
Operation decode_float(Decoder& decoder, Arithmetic kind);                      // f32 and f64: add to div
Operation decode_half(Decoder& decoder, Arithmetic kind);                       // f16 and bf16: add to mad
Operation decode_float_sign(Decoder& decoder, Arithmetic kind);                 // abs and neg
Operation decode_float_extremum(Decoder& decoder, Arithmetic kind);             // min and max

}  // namespace warpsim::exec
