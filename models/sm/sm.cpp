// The window's loop, and the issue of an op.
#include "models/sm/sm.h"

#include "models/memory/parameters.h"
#include "models/sm/cycles_param.h"

namespace warpsim {
namespace {

// clang-format off
const auto kBarrierLatency = cycles_param("sm.barrier_cycles", 14, 1, "From the last arrival at a barrier to its release.");
const auto kMbarrierLatency = cycles_param("sm.mbarrier_cycles", 24, 1, "From an mbarrier's last signal, or a later test of it, to the answer.");
const auto kClusterLatency = cycles_param("cluster.barrier_cycles", 64, 1, "From the last arrival at a cluster's barrier to its release.");
const auto kWarpStart = cycles_param("launch.warp_start_cycles", 2, 0, "Between the starts of two warps of a block.");
// clang-format on

constexpr unsigned kUsualSubCores = 4;

}  // namespace

Sm::Sm(const Config& config, unsigned number)
    : sub_core_count_(config[kSubCores]),
      number_(number),
      lsu_(config, number),
      barrier_latency_(config[kBarrierLatency]),
      mbarrier_latency_(config[kMbarrierLatency]),
      cluster_barrier_latency_(config[kClusterLatency]),
      warp_start_cycles_(config[kWarpStart]),
      cycles_per_ns_(config[kSmClock] / 1000),
      warp_slots_(round_up(config[kMaxWarps], sub_core_count_)) {
  const unsigned count = most(sub_core_count_, kUsualSubCores);
  sub_cores_.reserve(count);
  for (unsigned sub_core = 0; sub_core < count; ++sub_core) sub_cores_.emplace_back(config, sub_core);
}

template <Given kGiven>
[[gnu::always_inline]] inline void Sm::run_events(Cycle end) {
  const std::span sub_cores(sub_cores_);
  Warp* const warps = warps_.data();
  const auto next_turn = [&] {
    Turn turn = least(least(sub_cores[0].turn(), sub_cores[1].turn()), least(sub_cores[2].turn(), sub_cores[3].turn()));
    if constexpr (kGiven == Given::nothing) {
      for (const SubCore& sub_core : sub_cores.subspan(kUsualSubCores)) turn = least(turn, sub_core.turn());
    }
    return turn;
  };
  const auto next_event = [&] { return least(least(lsu_.path().next_cycle(), sleepers_.next_cycle()), end); };
  Cycle event = next_event();
  progressed_ = !finished_.empty() || event < end || cycle_in_window(next_turn()) < kAfterWindow;
  for (;;) {
    const Turn turn = next_turn();
    const Cycle cycle = window_origin(end) + cycle_in_window(turn);
    if (cycle < event) [[likely]] {
      SubCore& sub_core = sub_cores[sub_core_of(turn)];
      const bool asks = kGiven == Given::nothing && !sub_core.is_greedy_then_oldest();
      Warp& warp = asks ? warp_at(sub_core, sub_core.pick(cycle, *scheduler_counters_)) : warps[warp_of(turn)];
      if (issue<kGiven>(warp, sub_core, cycle)) continue;
    } else if (event < end) {
      now_ = event;
      serve_event();
    } else {
      return;
    }
    if (signalled_) [[unlikely]]
      wake_polling();
    event = next_event();
  }
}

WARPSIM_WITH_AVX void Sm::run_events_with_avx(Cycle end) { run_events<Given::usual_with_avx>(end); }

void Sm::run(Cycle start, Cycle end, unsigned thread, WarpDecoder& decoder) {
  decoder_ = &decoder;
  if (thread != thread_) bind_thread(thread);
  begin_window(start, end);
  if (observer_ != nullptr || sub_core_count_ > kUsualSubCores || !sub_cores_.front().is_usual()) {
    run_events<Given::nothing>(end);
  } else if (host_has_avx()) {
    run_events_with_avx(end);
  } else {
    run_events<Given::usual>(end);
  }
  end_window(end);
}

void Sm::serve_event() {
  if (lsu_.path().next_cycle() == now_) return advance_global_path();
  resume(warps_[sleepers_.take_first()]);
}

void Sm::prefetch_state() const {
  prefetch(this, sizeof(*this));
  for (const SubCore& sub_core : sub_cores_) sub_core.prefetch_state();
}

void Sm::begin_window(Cycle start, Cycle end) {
  now_ = start;
  GlobalPath& path = lsu_.path();
  path.prefetch_state();
  lsu_.prefetch_queues();
  std::array<const Warp*, std::size_t{kMaxSubCores} * kMaxWarpsPerSubCore> due;  // NOLINT(*-member-init): filled here
  std::size_t count = 0;
  for (SubCore& sub_core : sub_cores_) {
    for_each_bit(sub_core.begin_window(start, end), [&](unsigned slot) {
      due[count] = &warp_at(sub_core, slot);
      prefetch(due[count++], kHotWarpBytes);
    });
  }
  for (const Waiter& waiter : path.waiters()) prefetch(&warps_[waiter.ticket.warp], kHotWarpBytes);
  for (const Warp* warp : std::span(due).first(count)) warp->prefetch_tape();
  if (path.expects_replies()) take_replies(end);
  for (BlockStart& arrival : arrivals_) start_block(arrival);
  arrivals_.clear();
  wake_polling();
}

void Sm::end_window(Cycle end) {
  GlobalPath& path = lsu_.path();
  path.compact();
  next_event_ = path.expects_replies() ? end : least(path.next_cycle(), sleepers_.next_cycle());
  for (const SubCore& sub_core : sub_cores_) {
    for_each_bit(sub_core.throttled_warps(),
                 [&](unsigned slot) { charge_throttle(warp_at(sub_core, slot), sub_core.throttled(slot)); });
    if (next_event_ > end) next_event_ = std::clamp(sub_core.first_ready(), end, next_event_);
  }
}

template <Given kGiven>
[[gnu::always_inline]] inline void Sm::count_issue(Warp& warp, unsigned throttled, Cycle now) {
  const PlannedOp& op = *warp.op;
  const VisitEntry& visit = warp.visits[op.visit];
  SiteStats& site = warp.stats->sites[op.site];
  ++site.issued;
  site.lanes += visit.lanes;
  if (kGiven != Given::nothing || observer_ == nullptr) {
    const Cycle accounted = warp.accounted, ready = most(cycle_of(warp.ready), accounted);
    site.stall_cycles[static_cast<unsigned>(reason_of(warp.ready))] += ready - accounted;
    site.stall_cycles[static_cast<unsigned>(op.throttle)] += throttled;
    site.stall_cycles[static_cast<unsigned>(Stall::not_selected)] += now - ready - throttled;
  } else {
    charge_throttle(warp, throttled);
    charge(warp, op.site, Stall::not_selected, now);
    observer_->issued(observed(warp), now, op.site, visit.mask);
  }
  warp.accounted = now + 1;
  warp.last_issue = now;
}

// Returns true only if it has brought no event forward.
template <Given kGiven>
[[gnu::always_inline]] inline bool Sm::issue(Warp& warp, SubCore& sub_core, Cycle now) {
  const unsigned slot = warp.slot;
  count_issue<kGiven>(warp, sub_core.throttled(slot), now);
  const PlannedOp& op = *warp.op++;
  Cycle free_at = now + op.interval;
  bool is_quiet = true;
  if (op.simple) [[likely]] {
    // Its result is waited for by the delays of later ops.
  } else if (const Route route = op.routed ? warp.tape.peek<Route>() : Route::nothing; route == Route::banks) {
    const unsigned number = warp.sub_core;
    const Cycle done = lsu_.use_banks(warp.tape.read<BankWork>(), number, now, warp.stats->counters);
    warp.set_result(op.result, stamp(done, Stall::short_scoreboard));
    warp.drained = most(warp.drained, done);
    free_at = most(free_at, lsu_.shared_room_at(number) * static_cast<unsigned>(op.pipe == Pipe::shared));
    prefetch_soon(warp.tape.position() + kHostLineBytes);
  } else if (route == Route::path) {
    free_at = issue_global(warp, op, now);
    is_quiet = false;
  } else if (route == Route::constants) {
    free_at = issue_constant(warp, op, now);
  } else if (op.plain) {
    warp.results[op.result] = stamp(now) + op.latency;
  } else {
    now_ = now;
    issue_special(warp, op, sub_core);
    return false;
  }
  sub_core.issue<kGiven>(slot, op.pipe, now, free_at, op.issue_cycles);
  const PlannedOp* next = &op + 1;
  if (kGiven == Given::nothing || (next->flags & warp.heeded) != 0) {
    const bool steps =
        kGiven != Given::nothing && next->flags == PlannedOp::kEnd && warp.tape.peek<StepEntry>().ops != nullptr;
    if (steps) next = take_step(warp);
    if (!steps || (next->flags & warp.heeded) != 0) {
      now_ = now;
      proceed_carefully(warp);
      return false;
    }
  }
  sub_core.ready_again_at(slot, next->pipe, cycle_of(note_ready(warp, operands_ready(warp, *next, now))));
  return is_quiet;
}

void Sm::issue_special(Warp& warp, const PlannedOp& op, SubCore& sub_core) {
  if (op.pipe == Pipe::tensor) {
    issue_tensor(warp, op, sub_core);
  } else if (op.pipe != Pipe::none || op.kind == OpClass::fence) {
    issue_memory(warp, op, sub_core);
  } else {
    sub_core.issue(warp.slot, op.pipe, now_, now_);
    issue_synchronisation(warp, op);
  }
  if (warp.hold == Hold::none || end_hold(warp)) proceed(warp, sub_core);
}

void Sm::issue_tensor(Warp& warp, const PlannedOp& op, SubCore& sub_core) {
  Counters& counters = warp.stats->counters;
  const bool active = warp.visits[op.visit].mask != 0;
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
