// Asynchronous copies and mbarriers.
#include "traces/ptx/lowering/select/accesses.h"

namespace warpsim::ptx::lowering {
namespace {

AsyncQueue queue_of(const Selector& s) { return s.has("bulk") ? AsyncQueue::bulk : AsyncQueue::copy; }

void commit(Selector& s) {
  s.emit(Effect::fence, s.has("bulk") ? "UTMACMDFLUSH" : "LDGDEPBAR").detail = static_cast<std::uint8_t>(queue_of(s));
}

void wait(Selector& s) {
  Instr& instr = s.emit(Effect::fence, "DEPBAR.LE");
  instr.detail = static_cast<std::uint8_t>(queue_of(s));
  instr.amount = static_cast<std::uint32_t>(s.operand(0).value);
}

void select_element_copy(Selector& s) {
  const auto bytes = static_cast<unsigned>(s.operand(2).value);
  const Location source = s.locate(1, StateSpace::global, bytes);
  Words others = s.locate(0, StateSpace::shared, bytes).base;
  if (s.operand(3).kind == Operand::Kind::reg && s.words_in(s.operand(3)) == 1) {
    others.push_back(s.compare("ISETP.NE.U32.AND", {s.word(3), kZero}, 2));  // whether to fill with zeros
  }
  const std::string size = bytes == 4 ? "" : "." + std::to_string(8 * bytes);
  Instr& copy = s.with_record(
      s.emit(Effect::store, (s.has("cg") ? "LDGSTS.E.BYPASS" : "LDGSTS.E") + size, source.base + others), 2);
  copy.access = source.access;
  copy.access.space = StateSpace::shared;  // what it must stay in order with
  copy.detail = cache_hint_of(s).detail();
}

// One elected lane issues it, from uniform registers.
void select_bulk_copy(Selector& s) {
  if (s.has("prefetch")) {
    Instr& prefetch = s.with_record(s.emit(Effect::store, s.has("tensor") ? "UTMAPF.L2" : "UBLKPF.L2"));
    prefetch.kind = OpClass::prefetch;
    prefetch.detail = cache_hint_of(s).detail();
    return;
  }
  Words operands;
  for (const Operand& operand : s.in().operands) {
    const Operand& last = operand.elements.empty() ? operand : operand.elements.back();
    if (operands.size() < 4) operands.push_back(encoded(s.read(last, Type::b32).back()));
  }
  const bool is_store = s.in().space() == StateSpace::global;
  std::string_view opcode = is_store ? "UBLKCP.G.S" : "UBLKCP.S.G";
  if (s.has("tensor")) opcode = is_store ? "UTMASTG" : "UTMALDG";
  s.expand("PLOP3.LUT; ELECT", {});
  Instr& copy = s.with_record(s.emit(Effect::fence, opcode, operands), record_count(s.in()));
  copy.kind = is_store ? OpClass::bulk_store : OpClass::bulk_load;
  copy.detail = cache_hint_of(s).detail();
  s.expand("PLOP3.LUT; PLOP3.LUT; BRA.U.ANY", {});
}

void select_cp(Selector& s) {
  if (s.has("commit_group") || s.has("wait_all")) commit(s);
  if (s.has("wait_group") || s.has("wait_all")) wait(s);
  if (s.has("commit_group") || s.has("wait_group") || s.has("wait_all")) return;
  if (s.has("mbarrier")) {
    s.access(Effect::fence, "ARRIVES.LDGSTSBAR.64", s.locate(0, StateSpace::shared, 8), {}, 0).detail = 1;
  } else if (s.has("bulk")) {
    select_bulk_copy(s);
  } else {
    select_element_copy(s);
  }
}

void select_mbarrier(Selector& s) {
  if (s.has("pending_count")) return s.result(s.op("LOP3.LUT", {s.word(1)}));
  const std::size_t address = s.operand(0).kind == Operand::Kind::address ? 0 : 1;
  const Location location = s.locate(address, StateSpace::shared, 8);
  const Words data = {s.word(address + 1)};
  if (s.has("init") || s.has("inval")) {
    s.access(Effect::fence, "SYNCS.EXCH.64", location, data, 0).kind = OpClass::store;
  } else if (s.has("test_wait") || s.has("try_wait")) {
    const Source phase = s.shift_left(data.front(), Source::immediate(31));
    Instr& wait = s.access(Effect::fence, "SYNCS.PHASECHK.TRANS64.TRYWAIT", location, {phase}, 0);
    wait.kind = OpClass::wait_signals;
    s.result(Source::of(s.body().add_result(wait, File::predicate)));
  } else {
    const bool returns = address == 1 && s.is_used(s.operand(0));
    const Instr& arrival = s.access(Effect::fence, "SYNCS.ARRIVE.TRANS64", location, data, returns ? 2 : 0);
    if (returns) s.result(arrival.result_words());
  }
}

// The assembler changes a field with logic on the word that holds it. The accesses to the map itself are not timed.
void select_tensor_map_edit(Selector& s) {
  const Source address = s.locate(0, s.in().space(), 0).base.front();
  if (!s.has("replace")) {
    s.emit(Effect::fence, "UTMACCTL.IV", {address});
    return;
  }
  s.emit(Effect::fence, "LOP3.LUT", {address, s.word(s.in().operands.size() - 1)});
}

}  // namespace

void add_async_rules(Rules& rules) {
  rules["cp"] = select_cp;
  rules["tensormap"] = select_tensor_map_edit;
  rules["mbarrier"] = select_mbarrier;
}

}  // namespace warpsim::ptx::lowering
