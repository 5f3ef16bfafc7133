// What comes before and after the ops of a window.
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
  sub_cores_.reserve(sub_core_count_);
  for (unsigned sub_core = 0; sub_core < sub_core_count_; ++sub_core)
    sub_cores_.emplace_back(config, sub_core, turns_.offer(sub_core));
}

void Sm::run(Cycle start, Cycle end, unsigned thread, WarpDecoder& decoder) {
  decoder_ = &decoder;
  if (thread != thread_) bind_thread(thread);
  begin_window(start, end);
  progressed_ = !finished_.empty() || next_event_before(end) < end ||
                cycle_in_window(turns_.first(sub_core_count_)) < kAfterWindow;
  if (observer_ == nullptr && sub_cores_.front().is_usual() && host_has_quick_lanes()) {
    run_usual_events(end);
  } else {
    run_events(end);
  }
  end_window(end);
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

}  // namespace warpsim
