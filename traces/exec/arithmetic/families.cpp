#include "traces/exec/arithmetic/families.h"

#include "traces/exec/arithmetic/forms.h"

namespace warpsim::exec {
namespace {

template <Arithmetic kKind>
Operation decode(Decoder& decoder) {
  const Type type = decoder.type();
  if (!ptx::is_float(type)) {
    return decoder.instruction().has("cc") ? decode_with_carry(decoder, kKind, false) : decode_integer(decoder, kKind);
  }
  if (kKind == Arithmetic::abs || kKind == Arithmetic::neg) return decode_float_sign(decoder, kKind);
  if (kKind == Arithmetic::min || kKind == Arithmetic::max) return decode_float_extremum(decoder, kKind);
  return type == Type::f32 || type == Type::f64 ? decode_float(decoder, kKind) : decode_half(decoder, kKind);
}

Operation decode_fma(Decoder& decoder) {
  if (!ptx::is_float(decoder.type())) refuse_type(decoder, decoder.type());
  return decode<Arithmetic::mad>(decoder);
}

constexpr std::string_view kFamiliesGroup = "Arithmetic";
constexpr std::string_view kSums =
    "integers of 16 to 64 bits, .u16x2 .s16x2, .sat.s32, .cc; .f32 .f64 with .rn .rz .rm .rp .ftz .sat; .f16 .bf16 and "
    "their pairs";
constexpr std::string_view kSigns = ".s16 .s32 .s64; .f32 .f64; .f16 .bf16 and their pairs; .ftz";
constexpr std::string_view kExtrema =
    "integers of 16 to 64 bits, .u16x2 .s16x2, .relu; .f32 .f64, .f16 .bf16 and their pairs, with .ftz .NaN "
    ".xorsign.abs";

const InstructionSet kFamiliesInstructions{
    {"add", kFamiliesGroup, kSums, decode<Arithmetic::add>},
    {"sub", kFamiliesGroup, kSums, decode<Arithmetic::sub>},
    {"mul", kFamiliesGroup, ".lo .hi .wide of integers; floating-point forms as add", decode<Arithmetic::mul>},
    {"mad", kFamiliesGroup, ".lo .hi .wide of integers, .hi.sat.s32, .cc; floating-point forms as fma",
     decode<Arithmetic::mad>},
    {"fma", kFamiliesGroup, ".f32 .f64 with .rn .rz .rm .rp .ftz .sat; .f16 .bf16 and their pairs, with .relu .oob",
     decode_fma},
    {"div", kFamiliesGroup, "integers of 16 to 64 bits; .f32 .f64 with .rn .rz .rm .rp .approx .full .ftz",
     decode<Arithmetic::div>},
    {"abs", kFamiliesGroup, kSigns, decode<Arithmetic::abs>},
    {"neg", kFamiliesGroup, kSigns, decode<Arithmetic::neg>},
    {"min", kFamiliesGroup, kExtrema, decode<Arithmetic::min>},
    {"max", kFamiliesGroup, kExtrema, decode<Arithmetic::max>},
};

}  // namespace
}  // namespace warpsim::exec
