// The issue loop.
#include "models/sm/sm.h"

namespace warpsim {

[[gnu::flatten]] void Sm::issue_until(Cycle end) {
  for (;;) {
    const Turn turn = first_of(turns_, sub_core_count_);
    const Cycle event = least(next_event(), end);
    if (turn.cycle() < event) [[likely]] {
      issue(*sub_cores_[turn.sub_core()], now_ = turn.cycle());
    } else if (event < end) {
      now_ = event;
      serve_events();
    } else {
      return;
    }
    while (signalled_) wake_polling(true);
  }
}

inline void Sm::issue(SubCore& sub_core, Cycle now) {
  const unsigned slot = sub_core.pick(now, *scheduler_counters_);
  if (slot == WarpScheduler::kNoWarp) return;
  Warp& warp = warps_[sub_core.warp_number(slot)];
  const PlannedOp& op = *sub_core.table().next_op[slot];
  count_issue(warp, op, sub_core.ready().take_times_passed_over(slot), now);
  warp.op = &op + 1;
  // A result with a fixed latency needs nothing more: later ops have it in their stall counts.
  if (op.unit != ExecutionUnit::arithmetic) return issue_to_unit(sub_core, warp, op);
  sub_core.ready().issue(slot, static_cast<unsigned>(op.pipe), now + op.interval, now + op.issue_cycles);
  fetch(sub_core, warp);
}

// Since its last issue the warp has waited for its operands, and then for its pipe or for other warps.
inline void Sm::count_issue(Warp& warp, const PlannedOp& op, Cycle passed_over, Cycle now) {
  if (observer_ != nullptr) [[unlikely]]
    observe_issue(warp, passed_over);
  SiteStats& site = warp.stats->sites[op.site];
  const auto add = [&](Stall reason, Cycle cycles) {
    site.stall_cycles[static_cast<unsigned>(reason)] += cycles;
    activity_.stalled[static_cast<unsigned>(reason)] += cycles;
  };
  const Cycle accounted = warp.accounted, ready = most(cycle_of(warp.ready), accounted);
  add(reason_of(warp.ready), ready - accounted);
  add(op.throttle, now - passed_over - ready);
  add(Stall::not_selected, passed_over);
  ++site.issued;
  ++activity_.issued;
  site.lanes += count_bits(warp.visits[op.visit]);
  warp.accounted = now + 1;
  warp.last_issue = now;
}

[[gnu::noinline]] void Sm::observe_issue(const Warp& warp, Cycle passed_over) {
  const PlannedOp& op = *warp.op;
  Cycle from = warp.accounted;
  for (const auto& [reason, until] : {std::pair(reason_of(warp.ready), cycle_of(warp.ready)),
                                      {op.throttle, now_ - passed_over},
                                      {Stall::not_selected, now_}}) {
    if (until > from) observer_->stalled(observed(warp), std::exchange(from, until), until, op.site, reason);
  }
  observer_->issued(observed(warp), now_, op.site, warp.visits[op.visit]);
}

[[gnu::noinline, gnu::flatten]] void Sm::issue_to_unit(SubCore& sub_core, Warp& warp, const PlannedOp& op) {
  const Cycle pipe_free_at = start_in_unit(warp, op);
  sub_core.ready().issue(warp.slot, static_cast<unsigned>(op.pipe), pipe_free_at, now_ + op.issue_cycles);
  warp.hold != Hold::none ? end_hold(warp) : fetch(sub_core, warp);
}

// These return when the op's pipe takes another.
inline Cycle Sm::start_in_unit(Warp& warp, const PlannedOp& op) {
  if (op.unit == ExecutionUnit::load_store) return issue_memory(warp, op);
  if (op.unit == ExecutionUnit::special) {
    warp.scoreboards.raise_until(op.result, wait_until(now_) + op.latency);
    return now_ + op.interval;
  }
  if (op.unit == ExecutionUnit::tensor) return issue_tensor(warp, op);
  synchronise(warp, op);
  return now_;
}

[[gnu::noinline]] Cycle Sm::issue_tensor(Warp& warp, const PlannedOp& op) {
  if (warp.visits[op.visit] == 0) return now_;
  Counters& counters = warp.stats->counters;
  const TensorUnit::Slot slot = sub_cores_[warp.sub_core]->tensor().start(op, timings_.tensor, now_, counters);
  if (op.kind == OpClass::tensor_async) {
    AsyncGroups& groups = warp.groups_of(AsyncQueue::tensor);
    groups.finish(groups.start(), most(slot.done, lsu_.read_for_tensor(op.offset, now_, counters)));
    if (op.commits) groups.commit();
  }
  return slot.next_issue;
}

ObservedWarp Sm::observed(const Warp& warp) {
  return {warp.block->launch->id, warp.block->place.index, warp.index, warp.sub_core};
}

}  // namespace warpsim
