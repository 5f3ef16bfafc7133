// The window's loop, and a warp's way from one op to the next.
#include "models/sm/sm.h"

#include <utility>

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

constexpr std::array kStallBehind{Stall::dependency, Stall::dependency, Stall::dependency, Stall::short_scoreboard,
                                  Stall::long_scoreboard};  // by Producer

ObservedWarp observed(const Warp& warp) {
  return {warp.block->launch->id, warp.block->place.index, warp.index, warp.sub_core};
}

}  // namespace

Sm::Sm(const Config& config, const PipeTimings& timings, unsigned number)
    : timings_(timings),
      number_(number),
      warps_(round_up(config[kMaxWarps], config[kSubCores])),
      lsu_(config, number),
      barrier_latency_(config[kBarrierLatency]),
      mbarrier_latency_(config[kMbarrierLatency]),
      cluster_barrier_latency_(config[kClusterLatency]),
      warp_start_cycles_(config[kWarpStart]),
      cycles_per_ns_(config[kSmClock] / 1000) {
  sub_cores_.reserve(config[kSubCores]);
  while (sub_cores_.size() < config[kSubCores]) sub_cores_.emplace_back(config);
}

void Sm::run(Cycle start, Cycle end, unsigned thread) {
  now_ = start;
  if (thread != thread_) bind_thread(thread);
  std::array<SubCore::Wheel, kMaxSubCores> wheels;
  std::array<WarpSet, kMaxSubCores> due{};
  const auto count = static_cast<unsigned>(sub_cores_.size());
  for (unsigned number = 0; number < count; ++number) {
    wheels[number] = {};
    due[number] = sub_cores_[number].begin_window(start, end, wheels[number]);
  }
  prefetch_warps(due);
  GlobalPath& path = lsu_.path();
  if (path.expects_replies()) {
    path.take_replies(start);
    deliver_completions();
  }
  for (BlockStart& arrival : arrivals_) start_block(arrival);
  arrivals_.clear();
  wake_polling();

  for (progressed_ = !finished_.empty();; progressed_ = true) {
    now_ = path.next_cycle();
    for (const SubCore& sub_core : sub_cores_) now_ = std::min(now_, sub_core.next_cycle());
    if (now_ >= end) break;
    if (path.next_cycle() == now_) advance_global_path();
    for (unsigned number = 0; number < count; ++number) {
      if (sub_cores_[number].next_cycle() == now_) step(sub_cores_[number], number);
    }
    if (signalled_) [[unlikely]]
      wake_polling();
  }

  next_event_ = path.expects_replies() ? end : path.next_cycle();
  for (const SubCore& sub_core : sub_cores_) next_event_ = std::min(next_event_, sub_core.first_wake_after_window());
}

// The other SMs have pushed this one out of the host's cache. Asking for all of it at once overlaps the misses.
void Sm::prefetch_warps(const std::array<WarpSet, kMaxSubCores>& due) {
  const auto each_warp = [&](const auto& visit) {
    for (unsigned number = 0; number < sub_cores_.size(); ++number) {
      for_each_bit(due[number], [&](unsigned slot) { visit(warp_at(number, slot)); });
    }
  };
  each_warp([](const Warp& warp) {
    __builtin_prefetch(&warp.op);
    __builtin_prefetch(&warp.hold);
  });
  each_warp([](const Warp& warp) {
    warp.scoreboard.prefetch();
    __builtin_prefetch(warp.visits);
  });
  each_warp([](const Warp& warp) {
    if (warp.op == warp.end) return;
    const Record* first = warp.records + warp.visits[warp.op->visit].first_record;
    __builtin_prefetch(first + (warp.op->record != kNoRecord ? warp.op->record : 0));
  });
}

[[gnu::always_inline]] inline void Sm::step(SubCore& sub_core, unsigned number) {
  sub_core.wake(now_, [&](unsigned slot) { resume(warp_at(number, slot)); });
  const int slot = sub_core.select(now_, *scheduler_counters_);
  if (slot >= 0) issue(warp_at(number, static_cast<unsigned>(slot)), sub_core);
}

[[gnu::always_inline]] inline void Sm::issue(Warp& warp, SubCore& sub_core) {
  const Op& op = *warp.op++;
  const LaneMask mask = warp.mask_of(op);
  const Cycle waited = now_ - warp.accounted;
  const Cycle throttled = std::min(waited, sub_core.throttled(warp.slot));
  const Stall throttle = stall_when_busy(sub_core.pipe_of(warp.slot));
  if (observer_ != nullptr) [[unlikely]]
    report_issue(warp, op, throttle, throttled);
  SiteStats& site = warp.sites[op.site];
  site.stall_cycles[static_cast<unsigned>(throttle)] += throttled;
  site.stall_cycles[static_cast<unsigned>(Stall::not_selected)] += waited - throttled;
  ++site.issued;
  site.lanes += mask == kAllLanes ? kWarpSize : count_bits(mask);
  warp.accounted = now_ + 1;
  warp.last_issue = now_;

  if (const OpTiming& timing = timings_[op.kind]; timing.plain) {
    const unsigned conflicts = timings_.bank_conflict_cycles(op);
    if (conflicts != 0) charge(warp, op.site, Stall::register_bank, now_ + 1 + conflicts);
    sub_core.occupy(timing.pipe, now_, now_ + timing.interval + conflicts);
    warp.scoreboard.write(op.result, op.result_width, op.second_result,
                          Scoreboard::stamp(now_ + timing.latency + conflicts, timing.producer));
  } else {
    issue_special(warp, op, sub_core);
    if (warp.hold != Hold::none && !end_hold(warp)) return;
  }
  proceed(warp);
}

void Sm::issue_special(Warp& warp, const Op& op, SubCore& sub_core) {
  const OpTiming& timing = timings_[op.kind];
  switch (timing.pipe) {
    case Pipe::shared:
    case Pipe::global:
      issue_memory(warp, op, sub_core);
      break;
    case Pipe::branch:
      sub_core.occupy(Pipe::branch, now_, now_ + timing.interval);
      charge(warp, op.site, Stall::branch,
             now_ + (op.kind == OpClass::branch ? timings_.branch_cycles : timings_.converge_cycles));
      break;
    case Pipe::tensor: {
      if (warp.mask_of(op) == 0) break;
      const TensorUnit::Slot slot = sub_core.tensor.start(op, now_, counters_of(warp));
      sub_core.occupy(Pipe::tensor, now_, slot.next_issue);
      if (op.kind == OpClass::tensor) {
        warp.scoreboard.write(op.result, op.result_width, op.second_result,
                              Scoreboard::stamp(slot.done, Producer::other_fixed));
        break;
      }
      AsyncGroups& groups = warp.groups[static_cast<unsigned>(AsyncQueue::tensor)];
      groups.finish(groups.start(), std::max(slot.done, lsu_.read_for_tensor(op.offset, now_, counters_of(warp))));
      break;
    }
    default:
      if (op.kind == OpClass::fence) {
        issue_memory(warp, op, sub_core);
      } else {
        issue_synchronisation(warp, op);
      }
  }
}

// Finds when the warp's next op can issue, charging the wait to it, or parks the warp until that is known.
void Sm::proceed(Warp& warp) {
  SubCore& sub_core = sub_cores_[warp.sub_core];
  for (;;) {
    if (warp.op == warp.end && !fetch(warp)) return;
    const Op& op = *warp.op;
    if (op.pc >> ReadOnlyCaches::kCodeLineShift != warp.code_line && !fetch_instruction(warp, op)) return;

    const Scoreboard::Stamp latest = warp.scoreboard.latest(op, timings_.guard_delay);
    const Producer producer = Scoreboard::producer_of(latest);
    const Stall reason = kStallBehind[static_cast<unsigned>(producer)];
    Cycle ready = Scoreboard::cycle_of(latest);
    if (ready >= kNever) return park(warp, op.site, reason);
    const OpTiming& timing = timings_[op.kind];
    // The first two producers are the ALU and FMA pipes.
    const bool crosses = static_cast<unsigned>(producer) + static_cast<unsigned>(timing.producer) == 1;
    ready += crosses ? timings_.crossing_delay : 0;
    const bool long_wait = producer == Producer::long_scoreboard && ready > warp.accounted;
    charge(warp, op.site, reason, ready);

    if (op.kind != OpClass::await) [[likely]] {
      Pipe pipe = timing.pipe;
      if (pipe == Pipe::global) {
        const Record* record = warp.records_of(op);
        const bool on_chip = record != nullptr && record->shape != Shape::runs &&
                             (record->space == Space::shared || record->space == Space::remote_shared ||
                              record->space == Space::constant);
        if (on_chip) pipe = Pipe::shared;
      }
      return sub_core.ready_at(warp.slot, op, pipe, warp.accounted, long_wait);
    }
    ++warp.op;
    if (warp.accounted > now_) return sub_core.resume_at(warp.slot, warp.accounted);
  }
}

// Goes on after a sleep, or after an event that may have ended an open-ended wait.
void Sm::resume(Warp& warp) {
  if (std::exchange(warp.parked, false)) charge(warp, warp.site, warp.reason, now_);
  if (warp.exited) return finish_warp(warp);
  if (warp.hold == Hold::none || end_hold(warp)) proceed(warp);
}

bool Sm::fetch(Warp& warp) {
  const std::uint32_t last_site = warp.op != nullptr ? warp.op[-1].site : warp.site;
  Step step;
  const Fetch outcome = warp.block->stream->next(warp.index, warp.accounted, step);
  if (outcome != Fetch::ready) {
    warp.op = warp.end = nullptr;
    warp.site = last_site;
    warp.exited = outcome == Fetch::finished;
    if (warp.exited) {
      finish_warp(warp);
    } else {
      poll(warp, last_site, Stall::async_wait);
    }
    return false;
  }
  warp.op = step.ops.data();
  warp.end = warp.op + step.ops.size();
  warp.visits = step.visits;
  warp.records = step.records;
  warp.lists = step.lists;
  __builtin_prefetch(step.records + step.visits->first_record);
  if (step.jumped) charge(warp, last_site, Stall::branch, warp.last_issue + timings_.jump_cycles);
  return true;
}

bool Sm::fetch_instruction(Warp& warp, const Op& op) {
  const Cycle ready = lsu_.read_only().instruction(*warp.block->launch, op.pc, now_, counters_of(warp));
  if (ready >= kUnanswered) {
    poll(warp, op.site, Stall::instruction_fetch);
    return false;
  }
  warp.code_line = op.pc >> ReadOnlyCaches::kCodeLineShift;
  if (ready > warp.accounted) charge(warp, op.site, Stall::instruction_fetch, ready);
  return true;
}

void Sm::park(Warp& warp, std::uint32_t site, Stall reason) {
  warp.parked = true;
  warp.site = site;
  warp.reason = reason;
  sub_cores_[warp.sub_core].park(warp.slot);
}

void Sm::poll(Warp& warp, std::uint32_t site, Stall reason) {
  park(warp, site, reason);
  if (!std::exchange(warp.polling, true)) polling_.push_back(&warp);
}

void Sm::wake_polling() {
  signalled_ = false;
  polled_.swap(polling_);
  for (Warp* warp : polled_) {
    warp->polling = false;
    if (warp->parked) resume(*warp);
  }
  polled_.clear();
}

void Sm::report_issue(const Warp& warp, const Op& op, Stall throttle, Cycle throttled) const {
  const Cycle selectable = warp.accounted + throttled;
  report_stall(warp, op.site, throttle, selectable);
  if (selectable < now_) observer_->stalled(observed(warp), selectable, now_, op.site, Stall::not_selected);
  observer_->issued(observed(warp), now_, op.site, warp.mask_of(op));
}

void Sm::report_stall(const Warp& warp, std::uint32_t site, Stall reason, Cycle until) const {
  if (until > warp.accounted) observer_->stalled(observed(warp), warp.accounted, until, site, reason);
}

}  // namespace warpsim
