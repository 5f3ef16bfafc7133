#include "traces/sass/instructions/sums.h"

#include <utility>

namespace warpsim::sass {
namespace {

void translate_wide_sum(Translator& t) {
  const Text result = t.wide_result(t.next()), sum = t.wide_temporary();
  for (int term = 0; term < 3; ++term) {
    Operand operand = t.next();
    const bool negated = std::exchange(operand.negated, false);
    t.emit("{}.s64 {}, {}, {}", negated ? "sub" : "add", term == 2 ? result : sum, term == 0 ? "0" : sum,
           t.wide(operand));
  }
}

void translate_sum(Translator& t) {
  if (t.take("64")) return translate_wide_sum(t);
  const bool extended = t.take("X");
  const Text result = t.result();
  Sum sum;
  for (Text& carry : sum.carries_out) carry = t.optional_predicate_result();
  for (Term& term : sum.terms) term = term_of(t, t.next());
  if (extended) sum.carries_in = {t.predicate(), t.predicate()};
  emit_sum(t, result, sum);
}

void translate_vector_sum(Translator& t) {
  const Text result = t.result();
  if (t.take("16x2")) {
    const Text a = next_short_pair(t), b = next_short_pair(t);
    return t.emit("add.u16x2 {}, {}, {}", result, a, b);
  }
  emit_sum(t, result, {.terms = {term_of(t, t.next()), term_of(t, t.next())}});
}

// (a << shift) + b. With .HI, the upper word of the 64 bits c:a is taken.
void translate_shifted_sum(Translator& t) {
  const bool high = t.take("HI"), extended = t.take("X"), sign_extends = t.take("SX32");
  const Text result = t.result();
  Sum sum;
  sum.carries_out[0] = t.optional_predicate_result();
  auto& [shifted, added, unused] = sum.terms;
  shifted = term_of(t, t.next());
  added = term_of(t, t.next());
  const Text upper = high && !sign_extends ? t.word() : "0";
  const std::int64_t shift = t.immediate() & 31;
  if (extended) sum.carries_in[0] = t.predicate();

  const bool has_signs = shifted.negated || shifted.inverted || added.negated || added.inverted;
  if (!high && !extended && !has_signs && sum.carries_out[0] == kSink)
    return t.emit("mad.lo.s32 {}, {}, {}, {}", result, shifted.value, std::int64_t{1} << shift, added.value);
  if (!high) {
    shifted.value = t.compute("shl.b32", {shifted.value, std::to_string(shift)});
  } else if (upper == "0") {
    shifted.value = t.compute(sign_extends ? "shr.s32" : "shr.u32", {shifted.value, std::to_string(32 - shift)});
  } else {
    shifted.value = t.compute("shf.l.wrap.b32", {shifted.value, upper, std::to_string(shift)});
  }
  emit_sum(t, result, sum);
}

const Rules kSumRules{
    {"IADD3 UIADD3", translate_sum},
    {"VIADD", translate_vector_sum},
    {"LEA ULEA", translate_shifted_sum},
};

// Most sums have two terms, which PTX has an instruction for.
bool emit_simple_sum(Translator& t, const Text& result, const Sum& sum) {
  std::vector<Term> terms;
  for (const Term& term : sum.terms) {
    if (term.inverted) return false;
    if (term.value != "0") terms.insert(term.negated ? terms.end() : terms.begin(), term);
  }
  if (terms.size() < 2) terms.insert(terms.begin(), 2 - terms.size(), Term{});
  if (terms.size() > 2 || terms[0].negated) return false;
  if (terms[0].value == "0" && !terms[1].negated) {
    t.emit("mov.b32 {}, {}", result, terms[1].value);
  } else {
    t.emit("{}.s32 {}, {}, {}", terms[1].negated ? "sub" : "add", result, terms[0].value, terms[1].value);
  }
  return true;
}

}  // namespace

Term take_signs(Operand& operand) {
  return {.negated = std::exchange(operand.negated, false), .inverted = std::exchange(operand.inverted, false)};
}

Term term_of(Translator& t, Operand operand) {
  Term term = take_signs(operand);
  term.value = t.word(operand);
  return term;
}

Text next_short_pair(Translator& t) {
  const Term term = term_of(t, t.next());
  if (!term.negated && !term.inverted) return term.value;
  const Text inverse = t.compute("not.b32", {term.value});
  return term.negated ? t.compute("add.u16x2", {inverse, "0x10001"}) : inverse;
}

void emit_sum(Translator& t, const Text& result, const Sum& sum) {
  unsigned flips = 0, ones = 0;
  for (unsigned index = 0; index < sum.terms.size(); ++index) {
    flips |= (sum.terms[index].negated || sum.terms[index].inverted ? 1U : 0U) << index;
    ones += sum.terms[index].negated ? 1 : 0;
  }
  const bool carries_in = sum.carries_in[0] != "0" || sum.carries_in[1] != "0";
  Text operands =
      fmt::format("{}, {}, {}, {}, {}", flips, ones, sum.terms[0].value, sum.terms[1].value, sum.terms[2].value);
  if (carries_in) operands += fmt::format(", {}, {}", sum.carries_in[0], sum.carries_in[1]);
  // The carries go first, as the result may replace a term.
  if (sum.carries_out[0] != kSink) t.emit("sass.carry {}, {}", sum.carries_out[0], operands);
  if (sum.carries_out[1] != kSink) t.emit("sass.carry.second {}, {}", sum.carries_out[1], operands);
  if (result == kSink || (!carries_in && emit_simple_sum(t, result, sum))) return;
  t.emit("sass.sum {}, {}", result, operands);
}

}  // namespace warpsim::sass
