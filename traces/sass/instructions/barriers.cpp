// The barriers of a block and of a cluster, and Hopper's mbarriers.
#include "traces/sass/instructions/accesses.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

// A register has the barrier's number in its lowest bits, and the count of threads in its upper half.
void translate_barrier(Translator& t) {
  t.allow({"DEFER_BLOCKING"});
  const Text kind = t.take_required({"SYNC", "ARV", "RED"});
  Text operands = t.next_is(Kind::reg) ? t.compute("and.b32", {t.word(), "15"}) : t.word();
  if (t.next_is(Kind::reg)) operands += ", " + t.compute("bfe.u32", {t.word(), "16", "12"});
  if (t.next_is(Kind::integer)) operands += ", " + t.word();
  if (kind == "arv") t.time_as(OpClass::barrier_arrive);
  if (kind != "red") return t.emit("bar.{} {}", kind == "arv" ? "arrive" : "sync", operands);
  const Text reduction = t.take_required({"POPC", "AND", "OR"});
  t.emit("bar.red.{}{}, {}, {}", reduction, reduction == "popc" ? ".u32 %votes" : ".pred %verdict", operands,
         t.predicate());
}

void translate_barrier_result(Translator& t) {
  t.take_required({"RESULT"});
  t.emit("mov.b32 {}, %votes", t.result());
  t.emit("mov.pred {}, %verdict", t.optional_predicate_result());
}

// In an mbarrier's 64 bits, a count is kept as its distance from this.
constexpr std::string_view kCountLimit = "0x100000";

void translate_initialise(Translator& t) {
  t.restrict_to_one_lane();
  t.allow({"64"});
  t.time_as(OpClass::store);
  if (t.result() != kSink) throw Untranslatable("an mbarrier's old state is not supported");
  const Text where = next_address(t, "shared");
  const std::vector<Text> state = t.words(t.next(), 2);
  const Text count = t.compute("sub.s32", {kCountLimit, t.compute("bfe.u32", {state[0], "1", "20"})});
  t.emit("mbarrier.init.shared.b64 {}, {}, {}", where, count, t.compute("shr.u32", {state[1], "31"}));
}

// A1T0 and its kin say what is added to the arrivals and to the bytes: 0, 1, the register, or (X) its negative.
void translate_arrive(Translator& t) {
  t.allow({"TRANS64", "TMASK", "RED"});
  const Text counts = t.take_one_of({"A1T0", "ART0", "A1TR", "A0TR", "A0TX", "A0T1"}, "a1tr");
  const Text verb = t.take("OPTOUT") ? "arrive_drop" : "arrive";
  const Operand result = t.next();
  const Text where = next_address(t, "shared"), value = t.word();
  // The byte that this expects is the one that ARRIVES completes after the copies, and PTX has a single step for both.
  if (counts == "a0t1") return t.time_as(OpClass::nop);
  if (counts.starts_with("a0"))
    return t.emit("mbarrier.{}_tx.shared::cluster.b64 {}, {}", counts == "a0tr" ? "expect" : "complete", where, value);
  const Text state = t.wide_temporary();
  t.emit("mbarrier.{}{}.shared::cluster.b64 {}, {}, {}", verb, counts == "a1tr" ? ".expect_tx" : "", state, where,
         counts == "a1t0" ? "1" : value);
  if (result.is_fixed()) return;
  // The upper word has the phase in its top bit, and below that the pending arrivals.
  const std::vector<Text> words = t.results(result, 2);
  const Text pending = t.compute("sub.s32", {kCountLimit, t.compute("mbarrier.pending_count.b64", {state})});
  t.emit("bfi.b32 {}, {}, {}, 11, 20", words[1], pending, t.compute("shl.b32", {state, "31"}));
  t.emit("mov.b32 {}, 0", words[0]);
}

void translate_phase_check(Translator& t) {
  t.allow({"TRANS64", "TRYWAIT"});
  t.time_as(OpClass::wait_signals);
  const Text result = t.predicate_result(), where = next_address(t, "shared");
  t.emit("mbarrier.try_wait.parity.shared.b64 {}, {}, {}", result, where, t.compute("shr.u32", {t.word(), "31"}));
}

void translate_mbarrier(Translator& t) {
  const Text kind = t.take_required({"EXCH", "ARRIVE", "PHASECHK", "CCTL"});
  if (kind == "exch") return translate_initialise(t);
  if (kind == "arrive") return translate_arrive(t);
  if (kind == "phasechk") return translate_phase_check(t);
  t.take_required({"IV"});
  t.time_as(OpClass::store);
  t.emit("mbarrier.inval.shared.b64 {}", next_address(t, "shared"));
}

const Rules kBarrierRules{
    {"BAR", translate_barrier},
    {"B2R", translate_barrier_result},
    {"UCGABAR_ARV", [](Translator& t) { t.emit("barrier.cluster.arrive"); }},
    {"UCGABAR_WAIT", [](Translator& t) { t.emit("barrier.cluster.wait"); }},
    {"SYNCS", translate_mbarrier},
};

}  // namespace
}  // namespace warpsim::sass
