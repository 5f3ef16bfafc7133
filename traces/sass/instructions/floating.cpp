// Floating-point arithmetic in all widths.
#include <fmt/format.h>

#include <numbers>

#include "traces/sass/instructions/float_operands.h"

namespace warpsim::sass {
namespace {

constexpr std::string_view kNegativeZeros = "0f80008000";

// FADD, DMUL, HFMA2 and their kin.
std::string_view operation_of(const Translator& t) {
  const std::string_view name = t.stem().substr(1, 3);
  return name == "ADD" ? "add" : name == "MUL" ? "mul" : "fma";
}

// .M2 or .D4 scales the product before it is rounded. A double holds all of that exactly.
void translate_scaled_product(Translator& t, const Text& scale) {
  const Text rounding = take_rounding(t), flush = t.pass_on("FTZ", ".ftz"), saturate = t.pass_on("SAT", ".sat");
  const Text result = t.result(), a = t.wide_temporary(), b = t.wide_temporary();
  for (const Text& factor : {a, b}) t.emit("cvt{}.f64.f32 {}, {}", flush, factor, next_float(t, "f32"));
  t.emit("mul.rn.f64 {0}, {0}, {1}", a, b);
  t.emit("{1}.rn.f64 {0}, {0}, {2}", a, scale.front() == 'm' ? "mul" : "div", scale.back());
  const Text rounded = t.compute(fmt::format("cvt{}{}.f32.f64", rounding, flush), {a});
  t.emit("mul.rn{}.f32 {}, {}, 1", saturate, result, rounded);  // which gives a NaN the usual bits
}

void translate_arithmetic(Translator& t) {
  if (const Text scale = t.stem() == "FMUL" ? t.take_one_of({"M2", "M4", "M8", "D2", "D4", "D8"}) : ""; !scale.empty())
    return translate_scaled_product(t, scale);
  const bool is_double = t.stem().starts_with('D');
  const Text type = is_double ? "f64" : "f32", rounding = take_rounding(t),
             flags = is_double ? "" : take_float_flags(t);
  const Text result = is_double ? t.wide_result(t.next()) : t.result();
  std::vector<Text> sources(operation_of(t) == "fma" ? 3 : 2);
  for (Text& source : sources) source = next_float(t, type);
  t.emit("{}{}{}.{} {}, {}", operation_of(t), rounding, flags, type, result, fmt::join(sources, ", "));
}

// HADD2.F32 adds two halves in single precision. With a zero, that is how a half is converted.
void translate_widening_sum(Translator& t) {
  const Text result = t.result(), a = next_halves(t, "f16x2"), b = next_halves(t, "f16x2");
  const Text saturate = t.pass_on("SAT", ".sat");
  if (a == kNegativeZeros || b == kNegativeZeros) {
    const Text half = a == kNegativeZeros ? b : a;
    return t.emit("cvt{}.f32.f16 {}, {}", saturate, result,
                  half.starts_with('%') ? half : t.compute("mov.b32", {half}));
  }
  const auto widened = [&](const Text& half) { return t.compute("cvt.f32.f16", {t.compute("mov.b32", {half})}); };
  const Text first = widened(a), second = widened(b);
  t.emit("add.rn{}.f32 {}, {}, {}", saturate, result, first, second);
}

void translate_half_arithmetic(Translator& t) {
  if (t.stem() == "HADD2" && t.take("F32")) return translate_widening_sum(t);
  t.allow({"MMA"});  // which only picks the pipe
  const Text type = take_pair_type(t),
             flags = take_float_flags(t) + t.pass_on("OOB", ".oob") + t.pass_on("RELU", ".relu"), result = t.result();
  std::vector<Text> sources(operation_of(t) == "fma" ? 3 : 2);
  for (Text& source : sources) source = next_halves(t, type);
  // The assembler also uses -0 * 0 + c to load a number.
  const bool loads = sources.size() == 3 && sources[0] == kNegativeZeros && sources[1] == "0" && flags.empty() &&
                     !sources[2].starts_with('%');
  loads ? t.emit("mov.b32 {}, {}", result, sources[2])
        : t.emit("{}.rn{}.{} {}, {}", operation_of(t), flags, type, result, fmt::join(sources, ", "));
}

// The last operand picks the minimum if it holds. VHMNMX has three values.
void translate_float_extreme(Translator& t) {
  const bool on_halves = t.stem() != "FMNMX", xors_signs = t.take("XORSIGN");
  const Text type = on_halves ? take_pair_type(t) : "f32", flush = t.pass_on("FTZ", ".ftz");
  const Text form = fmt::format("{}{}{}.{}", flush, t.pass_on("NAN", ".NaN"), xors_signs ? ".xorsign.abs" : "", type);
  const auto source = [&] {
    if (on_halves) return next_halves(t, type, !xors_signs);
    Operand operand = t.next();
    operand.absolute = operand.absolute && !xors_signs;
    return float_value(t, operand, type);
  };
  const Text result = t.result(), a = source(), b = source(), c = t.stem() == "VHMNMX" ? source() : "";
  const Text smallest = t.predicate();
  const auto emit_extreme = [&](const Text& to, const Text& mnemonic) {
    t.emit("{} {}, {}, {}", mnemonic, to, c.empty() ? a : t.compute(mnemonic, {a, c}), b);
  };
  if (smallest == "1" || smallest == "0") return emit_extreme(result, (smallest == "1" ? "min" : "max") + form);
  const Text least = t.temporary(), most = t.temporary();
  emit_extreme(least, "min" + form);
  emit_extreme(most, "max" + form);
  t.emit("selp.b32 {}, {}, {}, {}", result, least, most, smallest);
}

void translate_float_select(Translator& t) {
  const Text result = t.result(), a = next_float(t, "f32"), b = next_float(t, "f32");
  t.emit("selp.b32 {}, {}, {}, {}", result, a, b, t.predicate());
}

// It reads and writes the upper word of a double.
void translate_double_estimate(Translator& t, std::string_view function) {
  const Text result = t.result(), value = t.wide_temporary();
  if (t.next_is(Operand::Kind::real)) {
    t.emit("mov.b64 {}, {}", value, next_float(t, "f64"));
  } else {
    t.emit("sass.join {}, 0, {}", value, next_float(t, "f32"));
  }
  t.emit("{0}.approx.ftz.f64 {1}, {1}", function, value);
  t.emit("sass.split {{_, {}}}, {}", result, value);
}

void translate_special_function(Translator& t) {
  Text function = t.take_required({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH", "RCP64H", "RSQ64H"});
  if (function.ends_with("64h")) return translate_double_estimate(t, function == "rcp64h" ? "rcp" : "rsqrt");
  if (function == "rsq") function = "rsqrt";
  const Text type = t.take_one_of({"F16", "BF16"}, "f32"), result = t.result();
  Text source = next_float(t, type);
  // These two take an angle in whole turns.
  if (function == "sin" || function == "cos")
    source = t.compute("mul.rn.f32", {source, fmt::format("{:.17f}", 2 * std::numbers::pi)});
  const bool flushes = function != "tanh" && type != "f16";
  const Text mnemonic = fmt::format("{}.approx{}.{}", function, flushes ? ".ftz" : "", type);
  type == "f32" ? t.emit("{} {}, {}", mnemonic, result, source)
                : t.emit("and.b32 {}, {}, 0xffff", result, t.compute(mnemonic, {source}));
}

void translate_division_check(Translator& t) {
  const Text result = t.predicate_result(), a = next_float(t, "f32"), b = next_float(t, "f32");
  t.emit("sass.hard_division {}, {}, {}", result, a, b);
}

const Rules kFloatingRules{
    {"FADD FMUL FFMA DADD DMUL DFMA", translate_arithmetic},
    {"HADD2 HMUL2 HFMA2", translate_half_arithmetic},
    {"FMNMX HMNMX2 VHMNMX", translate_float_extreme},
    {"FSEL", translate_float_select},
    {"MUFU", translate_special_function},
    {"FCHK", translate_division_check},
};

}  // namespace
}  // namespace warpsim::sass
