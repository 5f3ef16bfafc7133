// Conversions, and those that also pack two values into a register.
#include "traces/sass/instructions/float_operands.h"

namespace warpsim::sass {
namespace {

Text take_float_type(Translator& t, std::string_view fallback = "f32") {
  return t.take_one_of({"F16", "BF16", "F32", "F64"}, fallback);
}

Text take_sized_integer(Translator& t) {
  return t.take_one_of({"U2", "S2", "U4", "S4", "U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"}, "s32");
}

Text take_whole_rounding(Translator& t) {
  return t.take("TRUNC") ? ".rzi" : t.take("FLOOR") ? ".rmi" : t.take("CEIL") ? ".rpi" : ".rni";
}

Text result_of_type(Translator& t, const Text& type) {
  return type.ends_with("64") ? t.wide_result(t.next()) : t.result();
}

void emit_from_float(Translator& t, const Text& rounding, const Text& to, const Text& from) {
  const Text flags = take_float_flags(t), result = result_of_type(t, to);
  t.emit("cvt{}{}.{}.{} {}, {}", rounding, flags, to, from, result, next_float(t, from));
}

void translate_float_to_float(Translator& t) {
  const Text to = take_float_type(t), from = take_float_type(t);
  emit_from_float(t, take_rounding(t), to, from);
}

void translate_round_to_whole(Translator& t) {
  const Text type = take_float_type(t);
  emit_from_float(t, take_whole_rounding(t), type, type);
}

void translate_float_to_integer(Translator& t) {
  t.allow({"NTZ"});  // a NaN gives zero; PTX does so for the same types
  const Text to = take_sized_integer(t), from = take_float_type(t);
  emit_from_float(t, take_whole_rounding(t), to, from);
}

void translate_integer_to_float(Translator& t) {
  const Text to = take_float_type(t), from = take_sized_integer(t), rounding = take_rounding(t);
  const Text result = result_of_type(t, to);
  Operand source = t.next();
  const std::string_view shift = source.take("B1")                        ? "8"
                                 : source.take("B2") || source.take("H1") ? "16"
                                 : source.take("B3")                      ? "24"
                                                                          : "";
  Text value = from.ends_with("64") ? t.wide(source) : t.word(source);
  if (!shift.empty()) value = t.compute("shr.u32", {value, shift});
  t.emit("cvt{}.{}.{} {}, {}", rounding, to, from, result, value);
}

void translate_integer_to_integer(Translator& t) {
  const Text to = take_sized_integer(t), from = take_sized_integer(t), result = t.result();
  t.emit("cvt{}.{}.{} {}, {}", t.pass_on("SAT", ".sat"), to, from, result, t.word());
}

// Two saturated values, with the low bits of the last operand above them.
void emit_packed_integers(Translator& t, const Text& type, const Text& result, const Text& upper, const Text& lower) {
  Operand rest = t.next();
  rest.take(type.ends_with('2') ? "28" : "24");  // how many of its bits are kept
  const Text kept = rest.take("H1") ? t.compute("shr.u32", {t.word(rest), "16"}) : t.word(rest);
  type.ends_with("16") ? t.emit("cvt.pack.sat.{}.s32 {}, {}, {}", type, result, upper, lower)
                       : t.emit("cvt.pack.sat.{}.s32.b32 {}, {}, {}, {}", type, result, upper, lower, kept);
}

void translate_pack_integers(Translator& t) {
  const Text type = take_sized_integer(t);
  t.allow({"S32", "SAT"});
  const Text result = t.result(), upper = t.word(), lower = t.word();
  const auto floored = [&, floors = t.take("RELU")](const Text& value) {
    return floors ? t.compute("max.s32", {value, "0"}) : value;
  };
  const Text first = floored(upper);
  emit_packed_integers(t, type, result, first, floored(lower));
}

void translate_pack_floats_as_integers(Translator& t) {
  const Text type = take_sized_integer(t), conversion = fmt::format("cvt{}.s32.f32", take_whole_rounding(t));
  t.allow({"F32", "NTZ"});
  const auto source = [&, floors = t.take("RELU")] {
    const Text whole = t.compute(conversion, {next_float(t, "f32")});
    return floors ? t.compute("max.s32", {whole, "0"}) : whole;
  };
  const Text result = t.result(), upper = source(), lower = source();
  emit_packed_integers(t, type, result, upper, lower);
}

// PACK_AB converts two values and UNPACK_B a pair. MERGE_C puts the low half of the last operand above the result.
void translate_pack_floats(Translator& t) {
  const Text to = t.take_one_of({"F16", "BF16", "TF32", "E4M3", "E5M2"}, "f16");
  const Text from = t.take_one_of({"F32", "F16", "E4M3", "E5M2"}, "f32");
  const Text form =
      t.take_required({"PACK_AB", "PACK_B", "MERGE_C", "UNPACK_B", "PACK_AB_MERGE_C", "UNPACK_B_MERGE_C"});
  const Text rounding = take_rounding(t), finite = t.pass_on("SATFINITE", ".satfinite"),
             relu = t.pass_on("RELU", ".relu");
  const Text result = t.result();
  Text types = fmt::format("{}.{}", to, from), sources;
  if (form.starts_with("pack_ab")) {
    types = fmt::format("{}x2.{}", to, from);
    sources = next_float(t, from);
    sources += ", " + next_float(t, from);
  } else if (form.starts_with("unpack_b")) {
    types = fmt::format("{}x2.{}x2", to, from);
    sources = from == "f16"                    ? next_halves(t, "f16x2")
              : t.next_is(Operand::Kind::real) ? t.compute("mov.b32", {t.word()})
                                               : next_float(t, "f16");
  } else {
    sources = next_float(t, from);
  }
  const Text mnemonic = fmt::format("cvt{}{}{}.{}", rounding, finite, relu, types);
  if (!form.ends_with("merge_c")) return t.emit("{} {}, {}", mnemonic, result, sources);
  const Text converted = t.compute(mnemonic, {sources});
  Operand rest = t.next();
  const bool upper = rest.take("H1");
  t.emit("prmt.b32 {}, {}, {}, {}", result, converted, t.word(rest), upper ? "0x7610" : "0x5410");
}

const Rules kConvertRules{
    {"F2F", translate_float_to_float},           {"FRND", translate_round_to_whole},
    {"F2I", translate_float_to_integer},         {"I2F I2FP", translate_integer_to_float},
    {"I2I", translate_integer_to_integer},       {"I2IP", translate_pack_integers},
    {"F2IP", translate_pack_floats_as_integers}, {"F2FP UF2FP", translate_pack_floats},
};

}  // namespace
}  // namespace warpsim::sass
