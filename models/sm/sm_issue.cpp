// The window's loop, and the issue of an op.
#include "models/sm/sm.h"

namespace warpsim {
namespace {

constexpr Cycle kSpecial = 0;  // in place of when a pipe is free again
constexpr Stamp kUnknown = ~Stamp{0};

}  // namespace

[[gnu::always_inline]] inline void Sm::charge_waits(Warp& warp, unsigned throttled, Cycle now) {
  const PlannedOp& op = *warp.op;
  const Stamp stamp = warp.ready;
  const Cycle accounted = warp.accounted, ready = most(cycle_of(stamp), accounted);
  auto& cycles = warp.stats->sites[op.site].stall_cycles;
  cycles[static_cast<unsigned>(reason_of(stamp))] += ready - accounted;
  cycles[static_cast<unsigned>(op.throttle)] += throttled;
  cycles[static_cast<unsigned>(Stall::not_selected)] += now - ready - throttled;
}

// The same, and tells the observer.
void Sm::observe_issue(Warp& warp, unsigned throttled, Cycle now) {
  const PlannedOp& op = *warp.op;
  charge_throttle(warp, throttled);
  charge(warp, op.site, Stall::not_selected, now);
  observer_->issued(observed(warp), now, op.site, warp.visits[op.visit]);
}

[[gnu::always_inline]] inline void Sm::count_issue(Warp& warp, const PlannedOp& op, Cycle now) {
  SiteStats& site = warp.stats->sites[op.site];
  ++site.issued;
  site.lanes += count_bits(warp.visits[op.visit]);
  warp.op = &op + 1;
  warp.accounted = now + 1;
  warp.last_issue = now;
}

// A load or store on the global path: `issue_memory`, without what these never need.
[[gnu::always_inline]] inline Cycle Sm::issue_global(Warp& warp, const PlannedOp& op, Cycle now) {
  const Ticket::Kind kind = op.kind == OpClass::load ? Ticket::Kind::registers : Ticket::Kind::drain;
  const auto& work = warp.tape.read<PathWork>();
  warp.tape.read_all<LineAccess>(work.lines);
  prefetch_soon(warp.tape.position() + kHostLineBytes);
  const Cycle done = lsu_.path().transfer(work, {op.pc, kind, op.result, warp.number, warp.sub_core}, now, *warp.stats);
  warp.set_result(op.result, stamp(done, Stall::long_scoreboard));
  warp.in_flight = static_cast<std::uint16_t>(warp.in_flight + (done == kNever ? 1 : 0));
  warp.drained = most(warp.drained, done == kNever ? 0 : done);
  return lsu_.global_queue_full(warp.sub_core) ? kNever : now + op.interval;
}

// Likewise for constants.
[[gnu::always_inline]] inline Cycle Sm::issue_constant(Warp& warp, const PlannedOp& op, Cycle now) {
  const Cycle done = lsu_.read_constants(
      {{Ticket::Kind::registers, op.result, warp.number}, *warp.stats, now, op.pc, warp.sub_core}, warp.tape);
  if (done == kNever) [[unlikely]] {
    warp.set_result(op.result, stamp(done, Stall::long_scoreboard));
    ++warp.in_flight;
    return now + op.interval;
  }
  warp.set_result(op.result, stamp(done, Stall::short_scoreboard));
  warp.drained = most(warp.drained, done);
  return most(now + op.interval, lsu_.shared_room_at(warp.sub_core));
}

// Likewise for shared memory, and whatever else passes through its banks.
[[gnu::always_inline]] inline Cycle Sm::issue_to_banks(Warp& warp, const PlannedOp& op, Cycle now) {
  const unsigned number = warp.sub_core;
  const Cycle done = lsu_.use_banks(warp.tape.read<BankWork>(), number, now, warp.stats->counters);
  const Cycle room = lsu_.shared_room_at(number) * static_cast<unsigned>(op.pipe == Pipe::shared);
  warp.set_result(op.result, stamp(done, Stall::short_scoreboard));
  warp.drained = most(warp.drained, done);
  prefetch_soon(warp.tape.position() + kHostLineBytes);
  return most(now + op.interval, room);
}

[[gnu::noinline]] Cycle Sm::start_any_work(Warp& warp, const PlannedOp& op, Cycle now) {
  const Route route = op.routed ? warp.tape.peek<Route>() : Route::nothing;
  if (route == Route::banks) return issue_to_banks(warp, op, now);
  if (route == Route::path) return issue_global(warp, op, now);
  if (route == Route::constants) return issue_constant(warp, op, now);
  if (!op.plain) return kSpecial;
  warp.results[op.result] = stamp(now) + op.latency;
  return now + op.interval;
}

// For an op that is not simple. Gives kSpecial if it is left to `issue_special`.
[[gnu::always_inline]] inline Cycle Sm::start_work(Warp& warp, const PlannedOp& op, Start likely, Cycle now) {
  if (likely == Start::banks && warp.tape.peek<Route>() == Route::banks) return issue_to_banks(warp, op, now);
  if (likely == Start::path && warp.tape.peek<Route>() == Route::path) return issue_global(warp, op, now);
  if (likely == Start::constants && warp.tape.peek<Route>() == Route::constants) return issue_constant(warp, op, now);
  return op.routed || op.plain ? start_any_work(warp, op, now) : kSpecial;
}

[[gnu::always_inline]] inline void Sm::issue_special(Warp& warp, const PlannedOp& op) {
  SubCore& sub_core = sub_cores_[warp.sub_core];
  if (op.pipe == Pipe::tensor) {
    issue_tensor(warp, op, sub_core);
  } else if (op.pipe != Pipe::none || op.kind == OpClass::fence) {
    issue_memory(warp, op, sub_core);
  } else {
    return issue_synchronisation(warp, op, sub_core);
  }
  if (warp.hold == Hold::none || end_hold(warp)) proceed(warp, sub_core);
}

// The way on from any op, once `start_work` has had it.
[[gnu::noinline]] void Sm::finish_issue(Warp& warp, const PlannedOp& op, Cycle free_at) {
  now_ = warp.last_issue;
  if (free_at == kSpecial) {
    issue_special(warp, op);
  } else {
    SubCore& sub_core = sub_cores_[warp.sub_core];
    sub_core.issue(warp.slot, op.pipe, now_, free_at, op.issue_cycles);
    proceed(warp, sub_core);
  }
  if (signalled_) wake_polling();
}

// What the next op waits for beyond `operands_ready`, or kUnknown if that takes `proceed_carefully`.
[[gnu::always_inline]] inline Stamp Sm::further_waits(const Warp& warp, Cycle now) {
  const PlannedOp& op = *warp.op;
  const unsigned flags = op.flags & warp.heeded;
  if ((flags & (PlannedOp::kEnd | PlannedOp::kAwait)) != 0) return kUnknown;
  if ((flags & PlannedOp::kNewCodeLine) != 0 && !lsu_.read_only().holds_code(*warp.stats->launch, op.pc, op.pc, now))
    return kUnknown;
  return more_operands_ready(warp);
}

void Sm::serve_event(Cycle cycle) {
  now_ = cycle;
  lsu_.path().next_cycle() == cycle ? advance_global_path() : resume(warps_[sleepers_.take_first()]);
  if (signalled_) wake_polling();
}

void Sm::run_events(Cycle end) {
  for (;;) {
    const Turn turn = turns_.first(sub_core_count_);
    const Cycle now = window_origin(end) + cycle_in_window(turn), event = next_event_before(end);
    if (event <= now) {
      if (event == end) return;
      serve_event(event);
      continue;
    }
    SubCore& sub_core = sub_cores_[sub_core_of(turn)];
    const std::size_t slot =
        sub_core.is_greedy_then_oldest() ? sub_core.slot_in(turn) : sub_core.pick(now, *scheduler_counters_);
    Warp& warp = warp_at(sub_core, slot);
    const PlannedOp& op = *warp.op;
    observer_ == nullptr ? charge_waits(warp, sub_core.throttled(slot), now)
                         : observe_issue(warp, sub_core.throttled(slot), now);
    count_issue(warp, op, now);
    const Start start = start_of(op.forecast);
    finish_issue(warp, op, start == Start::simple ? now + op.interval : start_work(warp, op, start, now));
  }
}

// The inner loop is left for whatever may change another warp's time.
WARPSIM_QUICK_LANES void Sm::run_usual_events(Cycle end) {
  SubCore* const sub_cores = sub_cores_.data();
  Warp* const warps = warps_.data();
  const Cycle origin = window_origin(end);
  for (;;) {
    Cycle event = next_event_before(end);
    Offer too_late = offer_at(event - origin);
    Turn turn = turns_.first_quickly();
    if (offer_of(turn) >= too_late) {
      if (event == end) return;
      serve_event(event);
      continue;
    }
    do {
      const Cycle now = origin + cycle_in_window(turn);
      SubCore& sub_core = sub_cores[sub_core_of(turn)];
      const std::size_t slot = sub_core.slot_in(turn);
      Warp& warp = warps[sub_core.warp_number(slot)];
      const Start start = sub_core.next_start(slot);
      const PlannedOp& op = *warp.op;
      charge_waits(warp, sub_core.throttled(slot), now);
      count_issue(warp, op, now);
      Cycle free_at = now + op.interval;
      ByteLanes busy = op.busy;
      if (start != Start::simple) [[unlikely]] {
        free_at = start_work(warp, op, start, now);
        if (free_at == kSpecial) {
          finish_issue(warp, op, free_at);
          break;
        }
        busy = busy_lanes(op.pipe, free_at - now);
        too_late = offer_at(least(event, lsu_.path().next_cycle()) - origin);
      }
      const PlannedOp* next = &op + 1;
      Stamp least_ready = 0;
      if ((next->flags & warp.heeded) != 0) {
        if (next->flags == PlannedOp::kEnd && warp.tape.peek<StepEntry>().ops != nullptr) next = take_step(warp);
        if ((next->flags & warp.heeded) != 0 && (least_ready = further_waits(warp, now)) == kUnknown) {
          finish_issue(warp, op, free_at);
          break;
        }
      }
      if (start_of(next->forecast) == Start::path && warp.tape.peek<Route>() == Route::path)
        lsu_.path().prefetch_tags(warp.tape.peek<PathWork>());
      const Cycle ready = cycle_of(note_ready(warp, most(least_ready, operands_ready(warp, *next, now))));
      turn = turns_.after(turn, sub_core.issue_and_go_on(turn, warp.slot, op, busy, free_at, ready, next->forecast));
    } while (offer_of(turn) < too_late);
  }
}

void Sm::issue_tensor(Warp& warp, const PlannedOp& op, SubCore& sub_core) {
  Counters& counters = warp.stats->counters;
  const bool active = warp.visits[op.visit] != 0;
  const TensorUnit::Slot slot = active ? sub_core.tensor().start(op, now_, counters) : TensorUnit::Slot{now_, now_};
  sub_core.issue(warp.slot, op.pipe, now_, slot.next_issue);
  if (op.result != 0) warp.results[op.result] = stamp(slot.done, Stall::dependency);
  if (!active || op.kind != OpClass::tensor_async) return;
  AsyncGroups& groups = warp.groups_of(AsyncQueue::tensor);
  groups.finish(groups.start(), most(slot.done, lsu_.read_for_tensor(op.offset, now_, counters)));
}

// Charges the next op's wait for its operands, and then so many cycles to its pipe.
void Sm::charge_throttle(Warp& warp, unsigned cycles) {
  charge(warp, warp.op->site, reason_of(warp.ready), cycle_of(warp.ready));
  charge(warp, warp.op->site, warp.op->throttle, warp.accounted + cycles);
}

ObservedWarp Sm::observed(const Warp& warp) {
  return {warp.block->launch->id, warp.block->place.index, warp.index, warp.sub_core};
}

}  // namespace warpsim
