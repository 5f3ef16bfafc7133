// Loads, stores, atomics and texture fetches.
#include <algorithm>

#include "traces/ptx/lowering/select/accesses.h"

namespace warpsim::ptx::lowering {
namespace {

unsigned access_bytes(const Selector& s) { return divide_up(bits_of(s.type()), 8U) * s.in().vector_length(); }
bool is_shared(StateSpace space) { return space == StateSpace::shared || space == StateSpace::shared_cluster; }
bool is_block_scoped(const Selector& s) { return s.has("cta") || is_shared(s.in().space()); }

bool is_passed(const Selector& s, std::size_t address) {
  const std::vector<Operand>& base = s.operand(address).elements;
  return s.in().space() == StateSpace::param && !base.empty() && base.front().kind == Operand::Kind::symbol &&
         s.symbols().find(base.front().name).is_passed;
}

// A function's parameter whose address is taken lives on its stack.
StateSpace space_of(const Selector& s) {
  if (s.in().space() != StateSpace::param) return s.in().space();
  return s.body().function->is_kernel ? StateSpace::constant : StateSpace::local;
}

Instr& emit_transfer(Selector& s, bool is_load, const Words& data) {
  const StateSpace space = space_of(s);
  const unsigned bytes = access_bytes(s);
  std::string opcode = access_opcode(is_load ? "LD" : "ST", space, bytes);
  if (bytes < 4 && is_signed(s.type()) && is_load) opcode[opcode.rfind('U')] = 'S';
  if (s.has("nc")) opcode += ".CONSTANT";
  if (is_strong(s) && !is_shared(space)) opcode += s.has("volatile") || s.has("sys") ? ".STRONG.SYS" : ".STRONG.GPU";
  Location location = s.locate(is_load ? 1 : 0, space, bytes);
  location.access.read_only = s.has("nc") || space == StateSpace::constant;
  location.access.is_plain = !is_strong(s);
  Effect effect = is_load ? Effect::load : Effect::store;
  if (is_strong(s)) effect = Effect::fence;
  Instr& instr = s.access(effect, opcode, location, data, is_load ? divide_up(bytes, 4U) : 0);
  if (record_count(s.in()) == 0) instr.record = kNoRecord;
  if (space != StateSpace::constant) instr.detail = cache_hint_of(s).detail();
  return instr;
}

// One entry for each element, or two for an element that goes to a 64-bit register.
Words spread_elements(Selector& s, const Words& loaded) {
  const unsigned bits = bits_of(s.type());
  if (bits >= 32 || s.in().vector_length() == 1) {
    if (loaded.size() > 1 || s.words_in(s.operand(0)) < 2) return loaded;
    return {loaded[0], is_signed(s.type()) ? s.shift_right(loaded[0], Source::immediate(31), true) : kZero};
  }
  Words elements;
  for (unsigned start = 0; start < bits * s.in().vector_length() && start / 32 < loaded.size(); start += bits) {
    const Source word = loaded[start / 32];
    if (bits == 16) {
      elements.push_back(start % 32 == 0 ? word : s.op(Form::upper_half, "PRMT", {word}));
    } else {
      elements.push_back(s.op("PRMT", {word, Source::immediate(start % 32 + 1)}));
      s.body().values[elements.back().number].zeros = is_signed(s.type()) ? 0 : ~0xffU;
    }
  }
  return elements;
}

void select_ld(Selector& s) {
  if (is_passed(s, 1)) return select_passed_load(s);
  const Instr& load = emit_transfer(s, true, {});
  if (access_bytes(s) < 4 && !is_signed(s.type())) s.body().values[load.results[0]].zeros = ~0U << 8 * access_bytes(s);
  if (s.has("acquire") && !is_block_scoped(s)) {
    Instr& invalidation = s.emit(Effect::fence, "CCTL.IVALL", {load.result()});
    invalidation.kind = OpClass::fence;
    invalidation.detail = static_cast<std::uint8_t>(FenceScope::acquire);
  }
  s.result(spread_elements(s, load.result_words()));
}

Words stored_words(Selector& s) {
  Words words = s.words(1);
  for (unsigned bits = bits_of(s.type()); bits < 32 && words.size() > 1; bits *= 2) {
    Words packed;
    for (std::size_t index = 0; index + 1 < words.size(); index += 2) {
      packed.push_back(pack_halves(s, words[index], words[index + 1]));
    }
    words = packed;
  }
  return words;
}

void select_async_store(Selector& s) {
  const std::string_view opcode = s.in().opcode == "st" ? "STAS" : "REDAS";
  s.access(Effect::store, opcode, s.locate(0, StateSpace::shared_cluster, access_bytes(s)), stored_words(s), 0);
  s.access(Effect::fence, "SYNCS.ARRIVE.TRANS64", s.locate(2, StateSpace::shared_cluster, 8), {}, 0);
}

void select_st(Selector& s) {
  if (is_passed(s, 0)) return select_passed_store(s);
  if (s.has("async")) return select_async_store(s);
  if (s.has("release")) emit_fence(s, "ALL");
  emit_transfer(s, false, stored_words(s));
}

std::string atomic_operation(const Selector& s) {
  for (const char* operation : {"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"}) {
    if (s.has(operation)) return "." + upper_case(operation);
  }
  return "";
}

// Shared memory has no unit for these: a loop loads, computes and swaps.
bool needs_swap_loop(const Selector& s) {
  if (s.in().space() != StateSpace::shared || s.has("cas") || s.has("exch")) return false;
  return is_float(s.type()) || s.is_wide();
}

Words emit_swap_loop(Selector& s, const Location& location, const Words& data) {
  s.emit(Effect::wall, "BSSY");
  const Instr& load = s.access(Effect::fence, access_opcode("LD", StateSpace::shared, access_bytes(s)), location, {},
                               divide_up(access_bytes(s), 4U));
  const Words old = load.result_words();
  const Words sum = s.expand(s.is_wide() ? "DADD r a b" : "FADD r a b", {old, data});
  Instr& swap = s.emit(Effect::fence, "ATOMS.CAST.SPIN", location.base + joined(old) + joined(sum), 1);
  swap.record = load.record;
  swap.detail = static_cast<std::uint8_t>(AtomicKind::compare_swap);
  s.expand("ISETP.EQ.U32.AND P a #; BRA _ P; BSYNC", {swap.result_words()});
  return old;
}

std::string atomic_opcode(const Selector& s, bool returns) {
  if (s.in().space() == StateSpace::shared) return "ATOMS" + atomic_operation(s);
  const bool is_global = s.in().space() == StateSpace::global;
  std::string opcode = is_global ? "ATOMG.E" : "ATOM.E";
  if (!returns && is_global) opcode = s.architecture() >= 90 ? "REDG.E" : "RED.E";
  return opcode + atomic_operation(s) + (s.type() == Type::f32 ? ".F32.FTZ.RN" : "") + ".STRONG.GPU";
}

void select_atomic(Selector& s) {
  if (s.has("async")) return select_async_store(s);
  const std::size_t address = s.in().opcode == "atom" ? 1 : 0;
  const bool returns = address == 1 && s.is_used(s.operand(0));
  const Location location = s.locate(address, s.in().space(), access_bytes(s));
  const Words data = s.has("cas") ? s.words(address + 1) + s.words(address + 2) : s.words(address + 1);
  if (s.has("release") || s.has("acq_rel")) emit_fence(s, "ALL");
  if (needs_swap_loop(s)) {
    const Words old = emit_swap_loop(s, location, data);
    return s.write(returns ? s.operand(0) : Operand{}, old);
  }
  const bool counts_lanes =
      s.in().space() == StateSpace::shared && s.has("add") && data.front().is(1) && !returns && s.architecture() >= 80;
  Instr& atomic = s.access(Effect::store, counts_lanes ? "ATOMS.POPC.INC.32" : atomic_opcode(s, returns), location,
                           counts_lanes ? Words{} : data, returns ? divide_up(access_bytes(s), 4U) : 0);
  if (counts_lanes) {  // lanes with one address count as one, as in a store
    atomic.kind = OpClass::store;
    return;
  }
  atomic.kind = returns ? OpClass::atomic : OpClass::reduction;
  AtomicKind kind = is_float(s.type()) ? AtomicKind::floating : AtomicKind::integer;
  if (s.has("cas") || s.has("exch")) kind = AtomicKind::compare_swap;
  atomic.detail = static_cast<std::uint8_t>(kind);
  if (returns) s.result(atomic.result_words());
}

void select_texture(Selector& s) {
  const std::vector<Operand>& parts = s.operand(1).elements;
  Words coordinates = parts.empty() ? Words{kZero} : s.read(parts.back(), Type::b32);
  std::string_view opcode = is_float(s.type(1)) ? "TEX.LL" : "TLD.LZ";
  if (s.in().opcode == "tld4") opcode = "TLD4";
  if (s.in().opcode == "suld") opcode = "SULD";
  if (s.has("1d")) coordinates.resize(1);
  s.result(s.with_record(s.emit(Effect::lanes, opcode, joined(coordinates), 4)).result_words());
}

void select_surface_store(Selector& s) {
  const std::vector<Operand>& parts = s.operand(0).elements;
  const Words coordinates = parts.empty() ? Words{kZero} : s.read(parts.back(), Type::b32);
  s.with_record(s.emit(Effect::store, upper_case(s.in().opcode), joined(coordinates) + joined(s.words(1))));
}

void select_cache_control(Selector& s) {
  const Words address = s.locate(0, StateSpace::global, 0).base;
  if (!is_prefetch(s.in())) {
    s.emit(Effect::store, "CCTL.E", address);
    return;
  }
  s.with_record(s.emit(Effect::store, s.has("L1") ? "CCTL.E.PF1" : "CCTL.E.PF2", address)).detail =
      cache_hint_of(s).detail();
}

}  // namespace

std::string access_opcode(std::string_view stem, StateSpace space, unsigned bytes) {
  std::string opcode(stem);
  switch (space) {
    case StateSpace::global:
      opcode += "G.E";
      break;
    case StateSpace::shared:
      opcode += "S";
      break;
    case StateSpace::local:
      opcode += "L";
      break;
    case StateSpace::constant:
      opcode += stem == "LD" ? "C" : "";
      break;
    default:
      opcode += ".E";
  }
  return bytes == 4 ? opcode : opcode + (bytes < 4 ? ".U" : ".") + std::to_string(8 * bytes);
}

void emit_fence(Selector& s, std::string_view order) {
  const bool is_block = s.has("cta") || s.in().space() == StateSpace::shared;
  if (!is_block) s.expand(s.architecture() >= 90 ? "ERRBAR; CGAERRBAR" : "ERRBAR", {});
  Instr& fence = s.emit(Effect::fence, "MEMBAR." + std::string(order) + (is_block ? ".CTA" : ".GPU"));
  fence.detail = static_cast<std::uint8_t>(is_block ? FenceScope::block : FenceScope::device);
}

void add_memory_rules(Rules& rules) {
  rules["ld"] = rules["ldu"] = select_ld;
  rules["st"] = select_st;
  rules["atom"] = rules["red"] = select_atomic;
  rules["tex"] = rules["tld4"] = rules["suld"] = select_texture;
  rules["sust"] = rules["sured"] = select_surface_store;
  rules["txq"] = rules["suq"] = [](Selector& s) { s.result(s.emit(Effect::lanes, "LDC", {}, 1).result()); };
  rules["prefetch"] = rules["prefetchu"] = rules["applypriority"] = rules["discard"] = select_cache_control;
}

}  // namespace warpsim::ptx::lowering
