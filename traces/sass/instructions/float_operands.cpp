#include "traces/sass/instructions/float_operands.h"

#include <cmath>
#include <utility>

#include "traces/exec/arithmetic/float_format.h"

namespace warpsim::sass {
namespace {

// A sign only flips or clears a bit, even of a NaN, unless that is a double.
class Signs {
 public:
  explicit Signs(Operand& operand)
      : negated_(std::exchange(operand.negated, false)), absolute_(std::exchange(operand.absolute, false)) {}

  Text applied_to(Translator& t, Text value, std::uint64_t sign_bits) const {
    if (!negated_ && !absolute_) return value;
    const bool is_wide = sign_bits >> 32 != 0;
    if (value == "0") return !negated_ ? value : is_wide ? "0d8000000000000000" : fmt::format("0f{:08X}", sign_bits);
    if (is_wide) return applied_to_double(t, value);
    const auto mask = static_cast<std::uint32_t>(negated_ ? sign_bits : ~sign_bits);
    return t.compute(!negated_ ? "and.b32" : absolute_ ? "or.b32" : "xor.b32", {value, std::to_string(mask)});
  }

 private:
  Text applied_to_double(Translator& t, const Text& value) const {
    Text result = t.wide_temporary();
    t.emit("{}.f64 {}, {}", absolute_ ? "abs" : "neg", result, value);
    if (absolute_ && negated_) t.emit("neg.f64 {0}, {0}", result);
    return result;
  }

  bool negated_, absolute_;
};

std::uint32_t half_bits(double value, std::string_view type) {
  return type.starts_with("bf") ? exec::narrow<exec::Bfloat>(value) : exec::narrow<exec::Half>(value);
}

}  // namespace

Text float_value(Translator& t, Operand operand, std::string_view type) {
  const Signs signs(operand);
  if (type == "f64") return signs.applied_to(t, t.wide(operand), exec::Double::kSign);
  if (type == "f32") return signs.applied_to(t, t.word(operand), exec::Single::kSign);
  if (operand.kind == Operand::Kind::real) return std::to_string(half_bits(operand.real, type));
  if (operand.is_fixed()) return t.compute("mov.b32", {signs.applied_to(t, "0", exec::Half::kSign)});
  const bool upper = operand.take("H1");
  const Text word = t.word(operand);
  return signs.applied_to(t, upper ? t.compute("shr.u32", {word, "16"}) : word, exec::Half::kSign);
}

Text next_halves(Translator& t, std::string_view type, bool keeps_absolute) {
  Operand operand = t.next();
  if (operand.kind == Operand::Kind::real) {
    const double upper = operand.real, lower = t.next(Operand::Kind::real).real;
    const bool has_nan = std::isnan(upper) || std::isnan(lower);
    return std::to_string(has_nan ? t.instruction().immediate_bits
                                  : half_bits(upper, type) << 16 | half_bits(lower, type));
  }
  if (operand.take("F32")) {
    const Text single = float_value(t, operand, "f32");
    return t.compute("cvt.rn.f16x2.f32", {single, single});
  }
  operand.absolute = operand.absolute && keeps_absolute;
  const Signs signs(operand);
  const std::string_view bytes = operand.take("H0_H0") ? "0x1010" : operand.take("H1_H1") ? "0x3232" : "";
  Text word = t.word(operand);
  if (!bytes.empty() && word != "0") word = t.compute("prmt.b32", {word, "0", bytes});
  return signs.applied_to(t, word, exec::Half::kSign << 16 | exec::Half::kSign);
}

Text take_pair_type(Translator& t) { return t.take("BF16_V2") ? "bf16x2" : "f16x2"; }
Text take_rounding(Translator& t) { return "." + t.take_one_of({"RN", "RZ", "RM", "RP"}, "rn"); }

Text take_float_flags(Translator& t) {
  const Text flush = t.pass_on("FTZ", ".ftz");
  return flush + t.pass_on("SAT", ".sat");
}

}  // namespace warpsim::sass
