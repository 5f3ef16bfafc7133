#include "traces/exec/instructions/mbarrier.h"

#include <fmt/core.h>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/memory_modifiers.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;
using ptx::Type;

constexpr unsigned kMbarrierBytes = 8;
constexpr std::uint32_t kMostArrivals = (1U << 20) - 1;

// Slots. The state that an arrival returns holds the parity of its phase in bit 0 and the pending count above bit 32.
constexpr unsigned kResult = 0;
constexpr unsigned kOperand = 1;  // a count, a state or a parity
constexpr unsigned kBytes = 2, kFirstParity = 2;

struct Reference {
  StateSpace space = StateSpace::generic;
  AddressOperand address;
};

SharedPlace place_of(const WarpRunner& warp, const Operation& op, unsigned lane) {
  return mbarrier_place(warp, op.kept<Reference>().space, op.kept<Reference>().address, lane);
}

Mbarrier& mbarrier_at(const WarpRunner& warp, SharedPlace place, unsigned lane) {
  const auto found = place.block->mbarriers.find(place.offset);
  if (found == place.block->mbarriers.end() || !found->second.valid) {
    warp.fault(FaultKind::illegal_instruction, lane,
               fmt::format("the mbarrier at shared address {:#x} is not initialised", place.offset));
  }
  return found->second;
}

std::uint32_t value_of(const Warp& warp, const Operation& op, unsigned slot, unsigned lane) {
  return warp.row<std::uint32_t>(op.slots[slot])[lane];
}

std::uint32_t parity_of(const Mbarrier& barrier) {
  return (barrier.phase - barrier.first_phase + barrier.first_parity) & 1;
}

void record_store(Warp& warp, const Operation& op, LaneMask lanes) {
  warp.record_access(op.kept<Reference>().space, warp.addresses(op.kept<Reference>().address), lanes, kMbarrierBytes);
}

void initialise(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint32_t count = value_of(warp, op, kOperand, lane);
    if (count == 0 || count > kMostArrivals) {
      warp.fault(FaultKind::illegal_instruction, lane,
                 fmt::format("an mbarrier expects 1 to {} arrivals, not {}", kMostArrivals, count));
    }
    const SharedPlace place = place_of(runner_of(warp), op, lane);
    const auto [entry, is_new] = place.block->mbarriers.try_emplace(place.offset);
    const std::uint32_t phase = is_new ? 0 : entry->second.phase + 1;
    entry->second = {.expected = count, .pending = count, .phase = phase, .first_phase = phase, .valid = true};
    entry->second.first_parity = value_of(warp, op, kFirstParity, lane);
  });
  record_store(warp, op, lanes);
}

void invalidate(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const SharedPlace place = place_of(runner_of(warp), op, lane);
    place.block->mbarriers[place.offset].valid = false;
  });
  record_store(warp, op, lanes);
}

// `mode` is 1 if the arrivals also leave later phases. `offset` is the sign of the bytes.
void arrive(Warp& warp, const Operation& op, LaneMask lanes) {
  Signal signal(runner_of(warp));
  for_each_bit(lanes, [&](unsigned lane) {
    const SharedPlace place = place_of(runner_of(warp), op, lane);
    Mbarrier& barrier = signal.touch(place, lane);
    const std::int64_t count = value_of(warp, op, kOperand, lane);
    const std::int64_t bytes = op.offset * value_of(warp, op, kBytes, lane);
    warp.row<std::uint64_t>(op.slots[kResult])[lane] =
        static_cast<std::uint64_t>(barrier.pending) << 32 | parity_of(barrier);
    if (op.mode != 0) barrier.expected -= count;
    signal.change(place, lane, -count, bytes);
  });
  signal.record();
}

bool has_ended(const WarpRunner& warp, const Operation& op, unsigned lane) {
  return parity_of(mbarrier_at(warp, place_of(warp, op, lane), lane)) != (value_of(warp, op, kOperand, lane) & 1);
}

// The lanes whose phase has ended. They nearly always all ask the same.
LaneMask lanes_past_wait(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
  const LaneAddresses addresses = warp.addresses(op.kept<Reference>().address);
  LaneMask past = 0;
  while (lanes != 0) {
    const unsigned first = lowest_bit(lanes);
    LaneMask same = 0;
    for_each_bit(lanes, [&](unsigned lane) {
      same |= LaneMask{addresses[lane] == addresses[first] &&
                       value_of(warp, op, kOperand, lane) == value_of(warp, op, kOperand, first)}
              << lane;
    });
    if (has_ended(warp, op, first)) past |= same;
    lanes &= ~same;
  }
  return past;
}

// The scheduler has held the lanes back for as long as there was any point, so this only has to look.
void test(Warp& warp, const Operation& op, LaneMask lanes) {
  const WarpRunner& runner = runner_of(warp);
  const LaneMask past = lanes_past_wait(runner, op, lanes);
  const unsigned lane = lowest_bit(past != 0 ? past : lanes);
  const SharedPlace place = place_of(runner, op, lane);
  const Mbarrier& barrier = mbarrier_at(runner, place, lane);
  const bool waited = past != 0 && place.block == warp.block && barrier.phase != barrier.first_phase;
  warp.record(waited ? Record::wait(place.offset, barrier.phase - 1, barrier.last_signals)
                     : Record::wait(place.offset, barrier.phase, 0));
  warp.set_predicate(op.slots[kResult], past, lanes);
}

void pending_count(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    warp.row<std::uint32_t>(op.slots[kResult])[lane] =
        static_cast<std::uint32_t>(warp.row<std::uint64_t>(op.slots[kOperand])[lane] >> 32);
  });
}

Operation on_mbarrier(Decoder& decoder, std::size_t address_index, Operation op) {
  take_ordering(decoder);
  const StateSpace space = decoder.take_space();
  op.extra = decoder.keep(Reference{space, decoder.address(decoder.operand(address_index), space)});
  return op;
}

// Only machine code has the third operand.
Operation decode_init(Decoder& decoder) {
  const Slot parity = decoder.operand_count() > 2 ? decoder.source(2, Type::u32) : decoder.constant(0, Type::u32);
  return on_mbarrier(decoder, 0, {.handler = initialise, .slots = {Slot{}, decoder.source(1, Type::u32), parity}});
}

Operation decode_arrive(Decoder& decoder) {
  decoder.take("noComplete");
  const Slot given = decoder.operand_count() > 2 ? decoder.source(2, Type::u32) : decoder.constant(1, Type::u32);
  const bool expects = decoder.take("expect_tx");
  return on_mbarrier(decoder, 1,
                     {.handler = arrive,
                      .offset = expects ? 1 : 0,
                      .slots = {decoder.result(0, Type::b64), expects ? decoder.constant(1, Type::u32) : given, given},
                      .mode = decoder.instruction().has("arrive_drop") ? 1U : 0U});
}

template <int kSign>
Operation decode_bytes(Decoder& decoder) {
  return on_mbarrier(
      decoder, 0,
      {.handler = arrive,
       .offset = kSign,
       .slots = {decoder.sink(Type::b64), decoder.constant(0, Type::u32), decoder.source(1, Type::u32)}});
}

// The copies are done by now. Without .noinc the arrival is one that it also adds to the phase.
Operation decode_arrive_after_copies(Decoder& decoder) {
  const Slot count = decoder.constant(decoder.take("noinc") ? 1 : 0, Type::u32);
  return on_mbarrier(decoder, 0, {.handler = arrive, .slots = {decoder.sink(Type::b64), count, count}});
}

Operation decode_wait(Decoder& decoder) {
  decoder.take("parity");
  decoder.scope().gather(Gather::phase);
  return on_mbarrier(decoder, 1,
                     {.handler = test, .slots = {decoder.result(0, Type::pred), decoder.source(2, Type::u32)}});
}

Operation decode_pending_count(Decoder& decoder) {
  return {.handler = pending_count, .slots = {decoder.result(0, Type::u32), decoder.source(1, Type::b64)}};
}

constexpr std::string_view kMbarrierGroup = "mbarrier";
const InstructionSet kMbarrierInstructions{
    {"mbarrier.init", kMbarrierGroup, "", decode_init},
    {"mbarrier.inval", kMbarrierGroup, "", [](Decoder& decoder) { return on_mbarrier(decoder, 0, {invalidate}); }},
    {"mbarrier.arrive.expect_tx", kMbarrierGroup, "in another block of the cluster too", decode_arrive},
    {"mbarrier.arrive_drop.expect_tx", kMbarrierGroup, "", decode_arrive},
    {"mbarrier.arrive", kMbarrierGroup, ".noComplete; with a count; in another block of the cluster", decode_arrive},
    {"mbarrier.arrive_drop", kMbarrierGroup, "as mbarrier.arrive", decode_arrive},
    {"mbarrier.expect_tx", kMbarrierGroup, "", decode_bytes<1>},
    {"mbarrier.complete_tx", kMbarrierGroup, "", decode_bytes<-1>},
    {"mbarrier.test_wait", kMbarrierGroup, ".parity", decode_wait},
    {"mbarrier.try_wait", kMbarrierGroup, ".parity; with a time limit", decode_wait},
    {"mbarrier.pending_count", kMbarrierGroup, "", decode_pending_count},
    {"cp.async.mbarrier.arrive", kMbarrierGroup, ".noinc", decode_arrive_after_copies},
};

}  // namespace

SharedPlace mbarrier_place(const WarpRunner& warp, StateSpace space, const AddressOperand& operand, unsigned lane) {
  const Address address = lane_address(warp, operand, lane);
  warp.check_alignment(address, kMbarrierBytes, lane);
  return resolve_shared(warp, space, address, lane, kMbarrierBytes);
}

Mbarrier& Signal::touch(SharedPlace place, unsigned lane) {
  Mbarrier& barrier = mbarrier_at(warp_, place, lane);
  if (ranks_ == 0) {
    offset_ = place.offset;
    phase_ = barrier.phase;
  }
  const std::uint32_t rank = 1U << place.block->rank();
  if (place.offset == offset_ && barrier.phase == phase_ && (ranks_ & rank) == 0) {
    ranks_ |= rank;
    ++barrier.signals;
  }
  return barrier;
}

void Signal::change(SharedPlace place, unsigned lane, std::int64_t arrivals, std::int64_t bytes) {
  Mbarrier& barrier = touch(place, lane);
  barrier.pending += arrivals;
  barrier.pending_bytes += bytes;
  if (barrier.pending < 0) {
    warp_.fault(FaultKind::illegal_instruction, lane,
                fmt::format("the mbarrier at shared address {:#x} got more than the {} arrivals that it expects",
                            place.offset, barrier.expected));
  }
  if (barrier.pending != 0 || barrier.pending_bytes != 0) return;
  ++barrier.phase;
  barrier.pending = barrier.expected;
  barrier.last_signals = std::exchange(barrier.signals, 0);
  place.block->wake_parked_warps();
  place.block->cluster().phase_ended();
}

void Signal::record() const { warp_.record(ranks_ == 0 ? Record{} : Record::signal(offset_, phase_, ranks_)); }

bool wait_is_over(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
  return lanes_past_wait(warp, op, lanes) == lanes;
}

std::string describe_mbarrier(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
  const unsigned lane = lowest_bit(lanes);
  const SharedPlace place = place_of(warp, op, lane);
  const Mbarrier& barrier = place.block->mbarriers[place.offset];
  return fmt::format("phase {} of the mbarrier at shared address {:#x}, which lacks {} of {} arrivals and {} bytes",
                     barrier.phase - barrier.first_phase, place.offset, barrier.pending, barrier.expected,
                     barrier.pending_bytes);
}

}  // namespace warpsim::exec
