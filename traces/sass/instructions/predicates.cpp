// Comparisons, and logic on predicates.
#include "traces/sass/instructions/float_operands.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

Text take_relation(Translator& t) {
  return t.take_required({"LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU"});
}

Text take_combiner(Translator& t) { return t.take_required({"AND", "OR", "XOR"}); }

// What a comparison writes. The second result is of the opposite relation, or of the upper halves.
struct Outcomes {
  explicit Outcomes(Translator& t)
      : combiner(take_combiner(t)), first(t.predicate_result()), second(t.predicate_result()) {}

  // `other` is the predicate that they are combined with.
  void emit(Translator& t, const Text& relation, const Text& type, const Text& a, const Text& b,
            const Text& other) const {
    if (second == kSink && combiner == "and" && other == "1")
      return t.emit("setp.{}.{} {}, {}, {}", relation, type, first, a, b);
    t.emit("setp.{}.{}.{} {}{}, {}, {}, {}", relation, combiner, type, first, second == kSink ? "" : "|" + second, a, b,
           other);
  }

  Text combiner, first, second;
};

// With .EX it compares upper words, and the last operand decides if they are equal.
void translate_integer_comparison(Translator& t) {
  const Text relation = take_relation(t), type = t.take_one_of({"U32"}, "s32");
  const Outcomes outcomes(t);
  const Text a = t.word(), b = t.word(), other = t.predicate();
  if (!t.take("EX")) return outcomes.emit(t, relation, type, a, b, other);
  const bool is_plain = outcomes.second == kSink && outcomes.combiner == "and" && other == "1";
  const Text holds = is_plain ? outcomes.first : t.predicate_temporary();
  t.emit("sass.compare_upper.{}.{} {}, {}, {}, {}", relation, type, holds, a, b, t.predicate());
  if (is_plain) return;
  t.emit("{}.pred {}, {}, {}", outcomes.combiner, outcomes.first, holds, other);
  if (outcomes.second != kSink) t.emit("{}.pred {}, !{}, {}", outcomes.combiner, outcomes.second, holds, other);
}

// DSETP.MIN and .MAX say whether the first operand is the answer, and whether both are NaNs.
void translate_double_extreme(Translator& t, const Text& extreme) {
  const Outcomes outcomes(t);
  const Text a = next_float(t, "f64"), b = next_float(t, "f64"), other = t.predicate(), answer = t.wide_temporary();
  t.emit("{}.f64 {}, {}, {}", extreme, answer, a, b);
  t.emit("setp.eq.{}.b64 {}, {}, {}, {}", outcomes.combiner, outcomes.first, answer, a, other);
  t.emit("setp.nan.{0}.f64 {1}, {2}, {2}, {3}", outcomes.combiner, outcomes.second, answer, other);
}

void translate_float_comparison(Translator& t) {
  if (const Text extreme = t.take_one_of({"MIN", "MAX"}); !extreme.empty()) return translate_double_extreme(t, extreme);
  const bool on_halves = t.stem() == "HSETP2";
  const Text type = on_halves ? take_pair_type(t) : t.stem() == "DSETP" ? "f64" : "f32";
  const Text relation = take_relation(t) + t.pass_on("FTZ", ".ftz");
  const Outcomes outcomes(t);
  const auto source = [&] { return on_halves ? next_halves(t, type) : next_float(t, type); };
  const Text a = source(), b = source();
  outcomes.emit(t, relation, type, a, b, t.predicate());
}

// True is 1.0 with .BF, and otherwise all ones.
void translate_comparison_to_register(Translator& t) {
  const bool on_halves = t.stem() == "HSET2";
  const Text type = on_halves ? take_pair_type(t) : "f32", result_type = t.take("BF") ? type : "u32";
  const Text relation = take_relation(t) + t.pass_on("FTZ", ".ftz"), combiner = take_combiner(t);
  const auto source = [&] { return on_halves ? next_halves(t, type) : next_float(t, type); };
  const Text result = t.result(), a = source(), b = source();
  t.emit("set.{}.{}.{}.{} {}, {}, {}, {}", relation, combiner, result_type, type, result, a, b, t.predicate());
}

// Each result has a truth table of its own. A source may be a register's sign.
void translate_predicate_logic(Translator& t) {
  t.allow({"LUT"});
  const std::array results{t.predicate_result(), t.predicate_result()};
  std::array<Text, 3> sources;
  for (Text& source : sources) {
    Operand operand = t.next();
    if (operand.take("SIGN")) {
      source = t.predicate_temporary();
      t.emit("setp.lt.s32 {}, {}, 0", source, t.word(operand));
    } else {
      source = t.predicate(operand);
    }
  }
  for (const Text& result : results) {
    const std::int64_t table = t.immediate();
    if (result != kSink) t.emit("sass.lop3 {}, {}, {}, {}, {}", result, sources[0], sources[1], sources[2], table);
  }
}

// PR is the predicates 0 to 6 as the bits of a byte.
struct PredicateByte {
  explicit PredicateByte(Translator& t) : uniform(t.next(Kind::name).name == "UPR") {}
  [[nodiscard]] Operand bit(unsigned number) const {
    return {.kind = Kind::predicate, .uniform = uniform, .number = number};
  }
  static unsigned take_mask(Translator& t) { return static_cast<unsigned>(t.immediate()) & 0x7f; }

  bool uniform;
};

unsigned byte_shift(const Text& byte) { return 8U * static_cast<unsigned>(byte.back() - '0'); }

void translate_predicates_to_register(Translator& t) {
  const unsigned shift = byte_shift(t.take_one_of({"B1", "B2", "B3"}, "b0"));
  const Text result = t.result();
  const PredicateByte predicates(t);
  const Text old = t.word();
  const unsigned mask = PredicateByte::take_mask(t);
  const Text bits = t.compute("and.b32", {old, std::to_string(~(mask << shift))});
  for_each_bit(mask, [&](unsigned bit) {
    t.emit_unguarded(
        fmt::format("@{0} or.b32 {1}, {1}, {2}", t.predicate(predicates.bit(bit)), bits, 1U << (bit + shift)));
  });
  t.emit("mov.b32 {}, {}", result, bits);
}

void translate_register_to_predicates(Translator& t) {
  const PredicateByte predicates(t);
  Operand source = t.next();
  const unsigned shift = source.take("B1") ? 8 : source.take("B2") ? 16 : source.take("B3") ? 24 : 0;
  const Text bits = t.word(source), tested = t.temporary();
  const unsigned mask = t.has_more() ? PredicateByte::take_mask(t) : 0x7f;
  for_each_bit(mask, [&](unsigned bit) {
    const Text result = t.predicate_result(predicates.bit(bit));
    t.emit("and.b32 {}, {}, {}", tested, bits, 1U << (bit + shift));
    t.emit("setp.ne.u32 {}, {}, 0", result, tested);
  });
}

const Rules kPredicateRules{
    {"ISETP UISETP", translate_integer_comparison},   {"FSETP DSETP HSETP2", translate_float_comparison},
    {"FSET HSET2", translate_comparison_to_register}, {"PLOP3 UPLOP3", translate_predicate_logic},
    {"P2R UP2UR", translate_predicates_to_register},  {"R2P UR2UP", translate_register_to_predicates},
};

}  // namespace
}  // namespace warpsim::sass
