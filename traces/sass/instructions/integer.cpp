// Integer products, extremes and distances.
#include "traces/sass/instructions/sums.h"

namespace warpsim::sass {
namespace {

// Integer instructions are signed unless they say otherwise.
Text take_integer_type(Translator& t) { return t.take_one_of({"U32", "S32", "U16x2", "S16x2"}, "s32"); }

// a * b + c in 64 bits, of which .HI keeps the upper word.
void translate_wide_product(Translator& t, bool high) {
  const Text type = take_integer_type(t);
  const bool extended = t.take("X");
  const Text result = high ? t.result() : t.wide_result(t.next());
  const Text carry = t.optional_predicate_result(), a = t.word(), b = t.word();
  Operand addend = t.next();
  Term c = take_signs(addend);
  c.value = t.wide(addend);
  const bool is_plain = carry == kSink && !extended && !c.negated && !c.inverted;
  if (is_plain && !high) return t.emit("mad.wide.{} {}, {}, {}, {}", type, result, a, b, c.value);
  if (is_plain && c.value == "0") return t.emit("mul.hi.{} {}, {}, {}", type, result, a, b);

  const Text sum = t.wide_temporary(), other = t.wide_temporary();
  t.emit("mul.wide.{} {}, {}, {}", type, sum, a, b);
  if (carry != kSink) t.emit("mov.pred {}, 0", carry);
  const auto add = [&](const Text& value) {
    t.emit("add.s64 {0}, {0}, {1}", sum, value);
    if (carry != kSink) t.emit("setp.lt.or.u64 {0}, {1}, {2}, {0}", carry, sum, value);
  };
  if (c.negated || c.inverted) t.emit("not.b64 {}, {}", other, std::exchange(c.value, other));
  add(c.value);
  if (c.negated) add("1");
  if (extended) {
    t.emit("selp.b64 {}, 1, 0, {}", other, t.predicate());
    add(other);
  }
  high ? t.emit("sass.split {{_, {}}}, {}", result, sum) : t.emit("mov.b64 {}, {}", result, sum);
}

void translate_product(Translator& t) {
  if (t.take("WIDE")) return translate_wide_product(t, false);
  if (t.take("HI")) return translate_wide_product(t, true);
  t.allow({"MOV", "IADD", "SHL", "U32"});  // which only describe the operands
  const bool extended = t.take("X");
  const Text result = t.result(), a = t.word(), b = t.word();
  Sum sum;
  auto& [product, c, unused] = sum.terms;
  c = term_of(t, t.next());
  if (extended) sum.carries_in[0] = t.predicate();
  if (b == "1") {
    product.value = a;
  } else if (a != "0" && b != "0") {
    if (!extended && !c.negated && !c.inverted) return t.emit("mad.lo.s32 {}, {}, {}, {}", result, a, b, c.value);
    product.value = t.compute("mul.lo.s32", {a, b});
  }
  emit_sum(t, result, sum);
}

// Whether the first of two values is the answer: for a pair, in its lower and in its upper half.
void emit_winners(Translator& t, const std::array<Text, 2>& winners, std::string_view relation, const Text& type,
                  const std::vector<Text>& values) {
  const Text whole = type.ends_with("x2") ? type.substr(0, 3) : type;
  t.emit("setp.{}.{} {}, {}, {}", relation, whole, winners[0], values[0], values[1]);
  if (winners[1] == kSink) return;
  const Text first = t.compute("shr.u32", {values[0], "16"}), second = t.compute("shr.u32", {values[1], "16"});
  t.emit("setp.{}.{} {}, {}, {}", relation, whole, winners[1], first, second);
}

// The last operand picks the minimum if it holds. VIMNMX3 has three values, and VIADDMNMX first adds two of them.
void translate_extreme(Translator& t) {
  const Text type = take_integer_type(t);
  const bool floored = t.take("RELU");
  const Text result = t.result();
  const Text first_wins = t.optional_predicate_result(), first_wins_above = t.optional_predicate_result();
  std::vector<Text> values;
  if (t.stem() == "VIADDMNMX" && !type.ends_with("x2")) {
    const Sum sum{.terms = {term_of(t, t.next()), term_of(t, t.next())}};
    emit_sum(t, values.emplace_back(t.temporary()), sum);
  } else if (t.stem() == "VIADDMNMX") {
    values.push_back(t.compute("add.u16x2", {next_short_pair(t), next_short_pair(t)}));
  }
  while (!t.next_is(Operand::Kind::predicate)) values.push_back(t.word());
  const Text smallest = t.predicate();
  const bool names_winner = first_wins != kSink || first_wins_above != kSink;
  if (values.size() < 2 || (names_winner && (values.size() != 2 || (smallest != "1" && smallest != "0"))))
    throw Untranslatable("this form is not supported");
  if (names_winner) emit_winners(t, {first_wins, first_wins_above}, smallest == "1" ? "le" : "ge", type, values);
  const auto emit_extreme = [&](const Text& to, std::string_view which) {
    const Text mnemonic = fmt::format("{}{}.{}", which, floored ? ".relu" : "", type);
    const Text first = values.size() == 3 ? t.compute(mnemonic, {values[0], values[1]}) : values[0];
    t.emit("{} {}, {}, {}", mnemonic, to, first, values.back());
  };
  if (smallest == "1" || smallest == "0") return emit_extreme(result, smallest == "1" ? "min" : "max");
  const Text least = t.temporary(), most = t.temporary();
  emit_extreme(least, "min");
  emit_extreme(most, "max");
  t.emit("selp.b32 {}, {}, {}, {}", result, least, most, smallest);
}

void emit_with_three_sources(Translator& t, const Text& mnemonic) {
  const Text result = t.result(), a = t.word(), b = t.word(), c = t.word();
  t.emit("{} {}, {}, {}, {}", mnemonic, result, a, b, c);
}

void translate_dot_product(Translator& t) {
  const Text name = t.take_required({"4A", "2A"}) == "4a" ? "dp4a" : "dp2a." + t.take_required({"LO", "HI"});
  const Text a = t.take_required({"S8", "U8", "S16", "U16"}), b = t.take_required({"S8", "U8"});
  emit_with_three_sources(t, fmt::format("{}.{}32.{}32", name, a.front(), b.front()));
}

void translate_byte_distances(Translator& t) {
  const Text type = t.take("U8") ? "u32" : "s32";
  emit_with_three_sources(t, fmt::format("vabsdiff4.u32.{0}.{0}{1}", type, t.pass_on("ACC", ".add")));
}

void translate_absolute(Translator& t) {
  const Text result = t.result();
  t.emit("abs.s32 {}, {}", result, t.word());
}

const Rules kIntegerRules{
    {"IMAD UIMAD", translate_product},
    {"IMNMX VIMNMX VIMNMX3 VIADDMNMX", translate_extreme},
    {"IDP", translate_dot_product},
    {"VABSDIFF", [](Translator& t) { emit_with_three_sources(t, "sad." + take_integer_type(t)); }},
    {"VABSDIFF4", translate_byte_distances},
    {"IABS", translate_absolute},
};

}  // namespace
}  // namespace warpsim::sass
