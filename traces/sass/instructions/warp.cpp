// Instructions in which the lanes of a warp exchange values, or give one to a uniform register.
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

// These instructions take the lanes that are there. Only in a collective region do they wait for lanes elsewhere.
void emit_among_lanes(Translator& t, const Text& mnemonic, const Text& operands) {
  const Instruction* const collective = t.scope().surroundings.collective_of(t.instruction());
  if (collective == nullptr) return t.emit("{} {}", mnemonic, operands);
  const std::vector<Operand> members = parse_operands(collective->operands());
  t.emit("{}.sync {}, {}", mnemonic, operands, members.size() == 2 ? t.word(members.front()) : "-1");
}

void translate_shuffle(Translator& t) {
  const Text mode = t.take_required({"UP", "DOWN", "BFLY", "IDX"});
  const Text in_range = t.predicate_result(), result = t.result(), value = t.word(), lane = t.word(), clamp = t.word();
  emit_among_lanes(t, fmt::format("shfl.{}.b32", mode),
                   fmt::format("{}|{}, {}, {}, {}", result, in_range, value, lane, clamp));
}

void translate_vote(Translator& t) {
  const Text mode = t.take_required({"ALL", "ANY", "EQ"});
  const Text ballot = t.next_is(Kind::reg) ? t.result() : Text(kSink), verdict = t.predicate_result(),
             vote = t.predicate();
  const auto emit_vote = [&](const Text& result, const Text& kind, const Text& type) {
    if (result == kSink) return;
    const Text own = t.stem() == "VOTE" ? result : type == "pred" ? t.predicate_temporary() : t.temporary();
    emit_among_lanes(t, fmt::format("vote.{}.{}", kind, type), fmt::format("{}, {}", own, vote));
    if (own != result) t.emit("sass.first.{} {}, {}", type, result, own);
  };
  emit_vote(ballot, "ballot", "b32");
  emit_vote(verdict, mode == "eq" ? "uni" : mode, "pred");
}

void translate_match(Translator& t) {
  const Text mode = t.take_required({"ALL", "ANY"});
  const bool is_wide = t.take("U64");
  const Text all_match = t.optional_predicate_result(), result = t.result(),
             value = is_wide ? t.wide(t.next()) : t.word();
  emit_among_lanes(t, fmt::format("match.{}.b{}", mode, is_wide ? 64 : 32),
                   fmt::format("{}|{}, {}", result, all_match, value));
}

void translate_reduce(Translator& t) {
  const Text operation = t.take_one_of({"OR", "XOR", "SUM", "MIN", "MAX"}, "and"), type = t.take_one_of({"S32"}, "u32");
  const Text result = t.result(), total = t.temporary();
  emit_among_lanes(t, fmt::format("redux.{}.{}", operation == "sum" ? "add" : operation, type),
                   fmt::format("{}, {}", total, t.word()));
  t.emit("sass.first.b32 {}, {}", result, total);
}

void translate_elect(Translator& t) {
  const Text elected = t.predicate_result(), leader = t.result(), lane = t.temporary();
  const Operand candidates = t.next();
  if (!candidates.is_fixed() || (candidates.kind == Kind::reg) != candidates.inverted)
    throw Untranslatable("an election among some lanes is not supported");
  emit_among_lanes(t, "elect", fmt::format("{}|{}", lane, elected));
  if (leader != kSink) t.emit("sass.first.b32 {}, {}", leader, lane);
}

// The predicate says in which lanes the value is another, so that a loop can take those next.
void translate_to_uniform(Translator& t) {
  const bool accumulates = t.take("OR");
  const Operand flag =
      t.next_is(Kind::predicate) ? t.next() : Operand{.kind = Kind::predicate, .number = Operand::kZero};
  const Text differs = t.predicate_result(flag);
  Text result = t.result();
  if (result == kSink) result = t.temporary();
  const Text value = t.word();
  t.emit("sass.first.b32 {}, {}", result, value);
  if (differs != kSink)
    t.emit("setp.ne.or.u32 {}, {}, {}, {}", differs, value, result, accumulates ? t.predicate(flag) : "0");
}

const Rules kWarpRules{
    {"SHFL", translate_shuffle}, {"VOTE VOTEU", translate_vote}, {"MATCH", translate_match},
    {"REDUX", translate_reduce}, {"ELECT", translate_elect},     {"R2UR", translate_to_uniform},
};

}  // namespace
}  // namespace warpsim::sass
