#include "traces/exec/instructions/atomic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "traces/exec/arithmetic/float_format.h"
#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/load_store.h"
#include "traces/exec/instructions/memory_modifiers.h"
#include "traces/exec/memory/copy_bytes.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;
using ptx::Type;
using Bits = std::uint64_t;

template <bool kFlushes>
Bits add_single(Bits old, Bits a, Bits /*b*/) {
  const auto flushed = [](Bits bits) {
    const auto word = static_cast<std::uint32_t>(bits);
    return kFlushes && (word & Single::kNan) < Single::kMinNormal ? word & Single::kSign : word;
  };
  const float sum = std::bit_cast<float>(flushed(old)) + std::bit_cast<float>(flushed(a));
  return std::isnan(sum) ? Single::kNan : flushed(raw(sum));
}

// A NaN operand passes through with its payload.
template <bool kInGlobalMemory>
Bits add_double(Bits old, Bits a, Bits /*b*/) {
  constexpr Bits kQuiet = kInGlobalMemory ? 0 : Double::kMinNormal / 2;
  constexpr Bits kInvalid = Double::kSign | Double::kInfinity | Double::kMinNormal / 2;
  const double sum = std::bit_cast<double>(old) + std::bit_cast<double>(a);
  if (!std::isnan(sum)) return raw(sum);
  if (std::isnan(std::bit_cast<double>(a))) return a | kQuiet;
  return std::isnan(std::bit_cast<double>(old)) ? old | kQuiet : kInvalid;
}

// One or two 16-bit values. A single-precision sum has enough bits to be rounded twice without harm.
template <typename Format, AtomicOperation kOperation>
Bits combine_halves(Bits old, Bits a, Bits /*b*/) {
  Bits result = 0;
  for (const unsigned shift : {0U, 16U}) {
    const float x = widen<Format>(old >> shift & 0xffff);
    const float y = widen<Format>(a >> shift & 0xffff);
    float value = x + y;
    const bool is_above = x == y ? std::signbit(y) : x > y;
    if constexpr (kOperation != AtomicOperation::add)
      value = std::isnan(y) || (!std::isnan(x) && is_above == (kOperation == AtomicOperation::max)) ? x : y;
    result |= Bits{narrow<Format>(value)} << shift;
  }
  return result;
}

template <typename Format>
Update::Combine half_combine(AtomicOperation operation) {
  if (operation == AtomicOperation::min) return combine_halves<Format, AtomicOperation::min>;
  if (operation == AtomicOperation::max) return combine_halves<Format, AtomicOperation::max>;
  return operation == AtomicOperation::add ? combine_halves<Format, AtomicOperation::add> : nullptr;
}

template <typename T>
Update::Combine extreme(bool greatest) {
  if (greatest) return [](Bits old, Bits a, Bits) { return static_cast<T>(a) > static_cast<T>(old) ? a : old; };
  return [](Bits old, Bits a, Bits) { return static_cast<T>(a) < static_cast<T>(old) ? a : old; };
}

Update::Combine integer_combine(AtomicOperation operation, Type type) {
  switch (operation) {
    case AtomicOperation::add:
      return [](Bits old, Bits a, Bits) { return old + a; };
    case AtomicOperation::min:
    case AtomicOperation::max:
      if (!ptx::is_signed(type)) return extreme<Bits>(operation == AtomicOperation::max);
      return (type == Type::s64 ? extreme<std::int64_t> : extreme<std::int32_t>)(operation == AtomicOperation::max);
    case AtomicOperation::increment:
      return [](Bits old, Bits a, Bits) { return old >= a ? 0 : old + 1; };
    case AtomicOperation::decrement:
      return [](Bits old, Bits a, Bits) { return old == 0 || old > a ? a : old - 1; };
    case AtomicOperation::bit_and:
      return [](Bits old, Bits a, Bits) { return old & a; };
    case AtomicOperation::bit_or:
      return [](Bits old, Bits a, Bits) { return old | a; };
    case AtomicOperation::bit_xor:
      return [](Bits old, Bits a, Bits) { return old ^ a; };
    case AtomicOperation::exchange:
      return [](Bits, Bits a, Bits) { return a; };
    case AtomicOperation::compare_swap:
      return [](Bits old, Bits a, Bits b) { return old == a ? b : old; };
  }
  return nullptr;
}

// The operation's own slots and form are those of a store of the first operand.
struct Atomic {
  Update::Combine in_global = nullptr, in_shared = nullptr;
  std::vector<Slot> results;       // none for a reduction
  std::vector<Slot> replacements;  // of cas
  bool swaps_all = false;          // a cas of 128 bits, whose parts must all match
  bool awaited = false;            // the result is used, so it is worth waiting for the commit
  bool hidden = false;
};

// An update has at most 8 bytes, so a wider compare-and-swap is a run of them: each part is compared, and then each is
// replaced if all matched. One host thread applies a run with nothing in between, so it can carry the outcome.
thread_local bool all_parts_match = false;

Bits compare_first_part(Bits old, Bits expected, Bits /*b*/) {
  all_parts_match = old == expected;
  return old;
}

Bits compare_next_part(Bits old, Bits expected, Bits /*b*/) {
  all_parts_match = all_parts_match && old == expected;
  return old;
}

Bits replace_part(Bits old, Bits /*a*/, Bits replacement) { return all_parts_match ? replacement : old; }

void update_lane(WarpRunner& warp, const Operation& op, unsigned lane, std::byte* cell, bool global) {
  const AccessForm form = AccessForm::of(op);
  const auto& atomic = op.kept<Atomic>();
  const bool logged = global && warp.stream != nullptr;
  const bool returns = logged ? atomic.awaited : !atomic.results.empty();
  const std::uint8_t bytes = form.element_bytes;
  std::array<Update, 4> updates;  // all sources are read first, since a result may share its row with one
  for (unsigned element = 0; element < form.count; ++element) {
    updates[element] = {cell + std::size_t{element} * bytes,
                        global ? atomic.in_global : atomic.in_shared,
                        load_bytes(lane_bytes(warp, op.slots[element], lane, bytes), bytes),
                        load_bytes(lane_bytes(warp, atomic.replacements[element], lane, bytes), bytes),
                        returns ? lane_bytes(warp, atomic.results[element], lane, bytes) : nullptr,
                        bytes,
                        atomic.hidden};
    if (!atomic.swaps_all) continue;
    Update comparison = updates[element];
    comparison.combine = element == 0 ? compare_first_part : compare_next_part;
    comparison.result = nullptr;
    apply_update(warp, comparison, logged);
  }
  for (unsigned element = 0; element < form.count; ++element) apply_update(warp, updates[element], logged);
  if (logged && returns) warp.await_commit();
}

// The same for the usual case, one word in each lane, with all that the lanes share looked up once.
template <typename Word>
void update_words(WarpRunner& warp, const Operation& op, LaneMask lanes, const LandedLanes& landed) {
  const auto& atomic = op.kept<Atomic>();
  const bool global = landed.space == Space::global;
  const bool logged = global && warp.stream != nullptr;
  const Update::Combine combine = global ? atomic.in_global : atomic.in_shared;
  const Word* a = warp.row<Word>(op.slots[0]);
  const Word* b = warp.row<Word>(atomic.replacements[0]);
  Word* results = (logged ? atomic.awaited : !atomic.results.empty()) ? warp.row<Word>(atomic.results[0]) : nullptr;
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = lowest_bit(lanes);
    std::byte* const cell = landed.host + landed.offsets[lane];
    if (logged) {
      auto* result = reinterpret_cast<std::byte*>(results == nullptr ? nullptr : results + lane);
      warp.domain->log.update({cell, combine, a[lane], b[lane], result, sizeof(Word), atomic.hidden});
      continue;
    }
    const auto old = load_as<Word>(cell);
    const auto value = static_cast<Word>(combine(old, a[lane], b[lane]));
    std::memcpy(cell, &value, sizeof value);
    if (results != nullptr) results[lane] = old;
  }
  if (logged && results != nullptr) warp.await_commit();
}

void update_memory(Warp& warp, const Operation& op, LaneMask lanes) {
  WarpRunner& runner = runner_of(warp);
  const AccessForm form = AccessForm::of(op);
  if (LandedLanes landed; land_lanes(warp, form, address_operand(op), lanes, landed)) {
    if (form.count == 1 && form.element_bytes >= 4 && !runner.execution().watching) {
      return (form.element_bytes == 4 ? update_words<std::uint32_t> : update_words<std::uint64_t>)(runner, op, lanes,
                                                                                                   landed);
    }
    for_each_bit(lanes, [&](unsigned lane) {
      update_lane(runner, op, lane, landed.host + landed.offsets[lane], landed.space == Space::global);
    });
    return;
  }
  const LaneAddresses addresses = warp.addresses(address_operand(op));
  for_each_bit(lanes, [&](unsigned lane) {
    warp.check_alignment(addresses[lane], form.bytes(), lane);
    const Target target = resolve(runner, form.space, addresses[lane], lane, form.bytes(), Intent::update);
    update_lane(runner, op, lane, target.host,
                place_address(runner, form.space, addresses[lane]).space == Space::global);
  });
  warp.record_access(form.space, addresses, lanes, form.bytes());
}

// Whether the warp itself may read the cell again before it has the atomic's result.
bool is_followed_by_load(const Decoder& decoder) {
  const ptx::Instruction* end = decoder.scope().function().instructions.data() + decoder.scope().segment().end;
  return std::any_of(&decoder.instruction(), end, [](const ptx::Instruction& later) { return later.opcode == "ld"; });
}

bool is_awaited(const Decoder& decoder) {
  if (!decoder.scope().segment().awaits) return false;
  const std::vector<std::uint32_t> results = ptx::register_use(decoder.instruction()).writes;
  const std::vector<std::uint32_t>& live = decoder.scope().live_after_segment();
  return std::ranges::find_first_of(results, live) != results.end();
}

Operation decode_update(Decoder& decoder, bool returns) {
  const Type type = decoder.type();
  const AtomicOperation operation = take_atomic_operation(decoder);
  const std::size_t address = returns ? 1 : 0;
  Operation op = decode_access(decoder, address, address + 1, false);
  const AccessForm form = AccessForm::of(op);
  const bool swaps = operation == AtomicOperation::compare_swap;
  const Type part = type == Type::b128 && (swaps || operation == AtomicOperation::exchange) ? Type::b64 : type;
  Atomic atomic{find_combine(operation, part, true), find_combine(operation, part, false)};
  if (atomic.in_global == nullptr) decoder.refuse("that operation is not supported for that type");
  if (form.space == StateSpace::constant || form.space == StateSpace::param) decoder.refuse("that memory is read-only");
  const auto parts_of = [&](std::vector<Slot> slots) {
    if (type == Type::b128 && slots.size() == 1) slots.push_back({slots.front().bits + row_bytes(Width::wide)});
    if (slots.size() != form.count) decoder.refuse("the number of registers does not match the vector's length");
    return slots;
  };
  atomic.replacements = swaps ? parts_of(decoder.sources(decoder.operand(address + 2), type))
                              : std::vector(op.slots.begin(), op.slots.begin() + form.count);
  atomic.swaps_all = swaps && form.count > 1;
  if (atomic.swaps_all) atomic.in_global = atomic.in_shared = replace_part;
  if (returns) {
    const Type held = decoder.register_type(decoder.operand(0));
    if (held != Type::none && width_of(held) != width_of(type))
      decoder.refuse("the result's register has another size");
    atomic.results = parts_of(decoder.results(decoder.operand(0), type));
    atomic.awaited = is_awaited(decoder);
    atomic.hidden = atomic.awaited && !is_followed_by_load(decoder);
  }
  op.handler = update_memory;
  op.extra = decoder.keep(std::move(atomic));
  return op;
}

constexpr std::string_view kAtomicGroup = "Loads, stores and atomics";
const InstructionSet kAtomicInstructions{
    {"atom", kAtomicGroup,
     ".add .min .max .inc .dec .and .or .xor .exch .cas; 16 to 128 bits, .f16 .bf16 (x2) .f32 .f64; .v2 .v4 .v8",
     [](Decoder& decoder) { return decode_update(decoder, true); }},
    {"red", kAtomicGroup, "as atom", decode_reduction},
};

}  // namespace

AtomicOperation take_atomic_operation(Decoder& decoder) {
  decoder.allow({"noftz", "spin"});
  const auto operation = decoder.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  if (!operation) decoder.refuse("it names no operation");
  return static_cast<AtomicOperation>(*operation);
}

Update::Combine find_combine(AtomicOperation operation, Type type, bool in_global_memory) {
  if (type == Type::f16 || type == Type::f16x2) return half_combine<Half>(operation);
  if (type == Type::bf16 || type == Type::bf16x2) return half_combine<Bfloat>(operation);
  if (ptx::is_float(type) && operation == AtomicOperation::add) {
    if (type == Type::f32) return in_global_memory ? add_single<true> : add_single<false>;
    if (type == Type::f64) return in_global_memory ? add_double<true> : add_double<false>;
  }
  const unsigned bits = ptx::bits_of(type);
  return ptx::is_float(type) || bits < 16 || bits > 64 ? nullptr : integer_combine(operation, type);
}

Operation decode_reduction(Decoder& decoder) { return decode_update(decoder, false); }

}  // namespace warpsim::exec
