// A warp's way from one op to the next: new steps, lines of code, and waits with no known end.
#include <utility>

#include "models/sm/sm.h"

namespace warpsim {
namespace {

constexpr Address kStackGranule = 1024;  // the runtime reserves at least this for each thread
constexpr Address kMostStackBytes = Address{512} << 10;

Stall reason_while(const Warp& warp, Parked parked) {
  switch (parked) {
    case Parked::hold:
      return reason_of(warp.ready);
    case Parked::code:
      return Stall::instruction_fetch;
    case Parked::stream:
      return Stall::async_wait;
    default:
      return Stall::drain;
  }
}

}  // namespace

void Sm::proceed_carefully(Warp& warp) {
  for (;;) {
    if ((warp.op->flags & PlannedOp::kEnd) != 0 && !enter_step(warp)) return;
    const unsigned flags = warp.op->flags & warp.heeded;
    if (flags == 0)
      return schedule(warp, sub_cores_[warp.sub_core], operands_ready(warp), std::max(warp.accounted, now_));
    if ((flags & PlannedOp::kNewCodeLine) != 0 && !fetch_instruction(warp)) return;
    if (!await_operands(warp)) return;
  }
}

// Returns true once an await is over. An op that issues is left with its sub-core.
bool Sm::await_operands(Warp& warp) {
  const PlannedOp& op = *warp.op;
  const Stamp ready = most(operands_ready(warp), more_operands_ready(warp));
  if (ready >= stamp(kNever)) {
    park(warp, Parked::operands);
  } else if ((op.flags & PlannedOp::kAwait) == 0) {
    schedule(warp, sub_cores_[warp.sub_core], ready, std::max(warp.accounted, now_));
  } else {
    charge(warp, op.site, reason_of(ready), std::max(cycle_of(ready), now_));
    ++warp.op;
    return true;
  }
  return false;
}

[[gnu::always_inline]] inline bool Sm::enter_step(Warp& warp) {
  // Time must not depend on where a tape ends, which differs between a run and its replay. Only a scheduler that looks
  // at why warps wait can tell a sleep from a wait for operands.
  const bool is_on_tape = warp.tape.peek<StepEntry>().ops != nullptr;
  if (!(is_on_tape && sub_cores_[warp.sub_core].is_greedy_then_oldest()) && must_sleep_first(warp)) return false;
  while (warp.tape.peek<StepEntry>().ops == nullptr) {
    if (warp.tape.peek<StepEntry>().last) {
      finish_warp(warp);
      return false;
    }
    if (!refill(warp)) return false;
  }
  take_step(warp);
  return true;
}

bool Sm::refill(Warp& warp) {
  Block& block = *warp.block;
  if (warp.visits == nullptr) warp.forget_last_warp();
  const Launch& launch = *block.launch;
  const Address stack_bytes = std::min(round_up<Address>(launch.shape.local_bytes + 1, kStackGranule), kMostStackBytes);
  const Address stack = launch.stacks + (Address{number_} * warp_slots_ + warp.number) * stack_bytes * kWarpSize;
  ReadOnlyCaches& code = lsu_.read_only();
  const Fetch outcome = decoder_->refill(
      warp.stream, {.source = *block.stream,
                    .warp = warp.index,
                    .now = std::max(warp.accounted, warp.last_issue + cycle_of(warp.op->delay)),
                    .context = {*warp.stats, launch.space, stack, block.rank},
                    .code = residents_.size() == 1 && code.fits_code(launch.code_bytes) ? &code : nullptr,
                    .code_cycle = now_});
  if (outcome == Fetch::blocked) {
    poll(warp, Parked::stream);
    return false;
  }
  warp.tape = TapeReader(warp.stream.tape.data());
  if (outcome == Fetch::finished) {
    ++ended_streams_;
    if (--block.reading_warps == 0) block.stream.reset();
  }
  return true;
}

bool Sm::fetch_instruction(Warp& warp) {
  if (must_sleep_first(warp)) return false;
  const Cycle ready = lsu_.read_only().instruction(*warp.stats->launch, warp.op->pc, now_, warp.stats->counters);
  if (ready >= kUnanswered) {
    poll(warp, Parked::code);
    return false;
  }
  charge(warp, warp.op->site, Stall::instruction_fetch, ready);
  return true;
}

// A wait's end is often known early. What follows may read the clock or what other warps wrote, so it has to wait.
bool Sm::must_sleep_first(Warp& warp) {
  if (warp.accounted <= now_ + 1) return false;
  sleep(warp);
  return true;
}

void Sm::sleep(Warp& warp) {
  sub_cores_[warp.sub_core].park(warp.slot);
  sleepers_.add(warp.accounted, warp.number);
}

// Goes on after a sleep, or after an event that may have ended an open-ended wait.
void Sm::resume(Warp& warp) {
  const Parked parked = std::exchange(warp.parked, Parked::no);
  if (parked == Parked::operands) {
    if (!await_operands(warp)) return;
  } else if (parked != Parked::no) {
    charge(warp, warp.waiting_site(), reason_while(warp, parked), now_);
  }
  if (warp.hold == Hold::none || end_hold(warp)) proceed(warp, sub_cores_[warp.sub_core]);
}

void Sm::poll(Warp& warp, Parked why) {
  park(warp, why);
  if (!std::exchange(warp.polling, true)) polling_.push_back(&warp);
}

void Sm::wake_polling() {
  signalled_ = false;
  polled_.swap(polling_);
  for (Warp* warp : polled_) {
    warp->polling = false;
    if (warp->parked != Parked::no) resume(*warp);
  }
  polled_.clear();
}

}  // namespace warpsim
