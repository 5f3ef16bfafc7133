// Comparisons and selections.
#include "traces/ptx/lowering/opcodes.h"
#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {
namespace {

std::string relation_of(const Selector& s) {
  const std::string relation = s.in().modifiers.empty() ? "" : upper_case(s.in().modifiers.front());
  if (relation == "LO") return "LT";
  if (relation == "LS") return "LE";
  if (relation == "HI") return "GT";
  return relation == "HS" ? "GE" : relation;
}

Source compare_integers(Selector& s, Type type, const std::string& relation) {
  const std::string opcode = "ISETP." + relation + (is_signed(type) ? ".AND" : ".U32.AND");
  const Words x = s.words(1, type);
  const Words y = s.words(2, type);
  if (bits_of(type) == 64) {
    return s.compare(opcode + ".EX", {x[1], y[1], s.compare("ISETP." + relation + ".U32.AND", {x[0], y[0]})});
  }
  Comparison comparison = relation == "EQ" ? Comparison::equal : Comparison::other;
  if (relation == "NE") comparison = Comparison::not_equal;
  const bool has_sign = is_signed(type) && comparison == Comparison::other;
  return s.compare(opcode, {s.extend(x[0], bits_of(type), has_sign), s.extend(y[0], bits_of(type), has_sign)},
                   static_cast<std::uint32_t>(comparison));
}

Source compare_operands(Selector& s, Type type) {
  const std::string relation = relation_of(s);
  if (!is_float(type)) return compare_integers(s, type, relation);
  std::string stem = type == Type::f32 ? "FSETP." : "HSETP2.";
  if (type == Type::f64) stem = "DSETP.";
  return s.compare(stem + relation + ".AND", joined(s.words(1, type)) + joined(s.words(2, type)));
}

// With the instruction's last operand, if it names a way to.
Source combine(Selector& s, Source outcome) {
  std::uint32_t table = kFirstInput & kSecondInput;
  if (s.has("or")) table = kFirstInput | kSecondInput;
  if (s.has("xor")) table = kFirstInput ^ kSecondInput;
  return s.logic(table, {outcome, s.in().operands.size() > 3 ? s.predicate(3) : kAllOnes}, File::predicate);
}

void select_setp(Selector& s) {
  const Source outcome = compare_operands(s, s.type());
  const Source first = s.in().operands.size() > 3 ? combine(s, outcome) : outcome;
  if (s.operand(0).kind == Operand::Kind::pair) s.write(s.operand(0).elements.back(), {combine(s, -outcome)});
  s.result(first);
}

void select_set(Selector& s) {
  if (s.type(1) == Type::f16x2 || s.type(1) == Type::bf16x2) {
    return s.result(s.op(Form::float_other, "HSET2", {s.word(1), s.word(2)}));
  }
  s.result(s.select(kAllOnes, kZero, combine(s, compare_operands(s, s.type(1)))));
}

void choose(Selector& s, Source condition) {
  const Words x = s.words(1);
  const Words y = s.words(2);
  Words chosen;
  for (std::size_t word = 0; word < x.size() && word < y.size(); ++word) {
    chosen.push_back(s.op(Form::select, is_float(s.type()) ? "FSEL" : "SEL", {x[word], y[word], condition}));
  }
  s.result(chosen);
}

}  // namespace

void add_comparison_rules(Rules& rules) {
  rules["setp"] = select_setp;
  rules["set"] = select_set;
  rules["selp"] = [](Selector& s) { choose(s, s.predicate(3)); };
  rules["slct"] = [](Selector& s) {
    choose(s, s.compare(is_float(s.type(1)) ? "FSETP.GE.AND" : "ISETP.GE.AND", {s.words(3, s.type(1)).front(), kZero}));
  };
  rules["testp"] = [](Selector& s) {
    const Source magnitude = s.logic(kFirstInput & kSecondInput, {s.words(1).back(), Source::immediate(0x7fffffff)});
    s.result(s.compare("ISETP.GE.U32.AND", {magnitude, Source::immediate(0x7f800000)}));
  };
}

}  // namespace warpsim::ptx::lowering
