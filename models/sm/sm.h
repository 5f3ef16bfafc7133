// One streaming multiprocessor. It runs alone for a window, doing work per event and skipping idle cycles.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/sm/load_store_unit.h"
#include "models/sm/sm_observer.h"
#include "models/sm/sub_core.h"
#include "models/sm/warp.h"

namespace warpsim {

struct BlockStart {
  Launch* launch;
  BlockPlace place;
  Cycle cycle;
  std::shared_ptr<Cluster> cluster;     // for a block of a cluster,
  std::unique_ptr<BlockStream> stream;  // whose stream is started beside the others'
};

struct BlockEnd {
  Launch* launch;
  std::uint64_t index;
  unsigned sm;
  Cycle start, cycle;
};

// Counters that hold a sum of ends minus a sum of starts: add `cycle` times those under way to read them early.
void close_open_intervals(Counters& counters, Cycle cycle);

class alignas(64) Sm {
 public:
  // `config` and `timings` must outlive the SM.
  Sm(const Config& config, const PipeTimings& timings, unsigned number);

  // Between windows. The block's cycle must not be before the next window.
  void assign(BlockStart start);
  std::vector<BlockEnd>& finished_blocks() { return finished_; }
  CrossbarPort& port() { return lsu_.path().port(); }
  void forget_code() { lsu_.read_only().forget_code(); }
  void observe(SmObserver* observer) { observer_ = observer; }

  // `end - start` is at most kLongestWindow, and no request of the last window is answered before `start`.
  void run(Cycle start, Cycle end, unsigned thread);
  // The first cycle at which `run` has something to do.
  [[nodiscard]] Cycle next_event() const { return next_event_; }
  // Whether a warp waits for something outside this SM, so that `run` should look again after each window.
  [[nodiscard]] bool polls() const { return !polling_.empty(); }
  // Whether the last window did more than poll.
  [[nodiscard]] bool progressed() const { return progressed_; }
  // A line for each waiting warp.
  [[nodiscard]] std::vector<std::string> describe_waits() const;

 private:
  struct Resident {
    Launch* launch;
    unsigned blocks;
    Cycle latest_finish;
  };

  // sm.cpp: the window's loop, and the way from one op to the next.
  void prefetch_warps(const std::array<WarpSet, kMaxSubCores>& due);
  void step(SubCore& sub_core, unsigned number);
  void issue(Warp& warp, SubCore& sub_core);
  void issue_special(Warp& warp, const Op& op, SubCore& sub_core);
  void proceed(Warp& warp);
  void resume(Warp& warp);
  bool fetch(Warp& warp);
  bool fetch_instruction(Warp& warp, const Op& op);
  void park(Warp& warp, std::uint32_t site, Stall reason);
  void poll(Warp& warp, std::uint32_t site, Stall reason);
  void wake_polling();
  void charge(Warp& warp, std::uint32_t site, Stall reason, Cycle until) {
    if (observer_ != nullptr) [[unlikely]]
      report_stall(warp, site, reason, until);
    until = std::max(until, warp.accounted);
    warp.sites[site].stall_cycles[static_cast<unsigned>(reason)] += until - warp.accounted;
    warp.accounted = until;
  }
  void report_issue(const Warp& warp, const Op& op, Stall throttle, Cycle throttled) const;
  void report_stall(const Warp& warp, std::uint32_t site, Stall reason, Cycle until) const;

  // sm_memory.cpp
  void issue_memory(Warp& warp, const Op& op, SubCore& sub_core);
  void advance_global_path();
  void deliver_completions();
  void complete(Warp& warp, const Ticket& ticket, Cycle cycle, Producer producer);

  // sm_waits.cpp
  void issue_synchronisation(Warp& warp, const Op& op);
  static void hold(Warp& warp, const Op& op, Hold kind, Stall reason, Cycle until = kNever);
  bool end_hold(Warp& warp);
  Cycle hold_ends(Warp& warp);
  void arrive(Warp& warp, const Op& op);
  void release_if_complete(Block& block, unsigned number, Cycle cycle);
  void signal(Block& block, std::uint64_t key, std::uint32_t ranks, Cycle cycle);
  void send_copy_signals(Warp& warp);

  // sm_blocks.cpp
  void start_block(BlockStart& start);
  void admit(Launch& launch, Cycle cycle);
  void finish_warp(Warp& warp);
  void finish_block(Block& block);
  void bind_thread(unsigned thread);

  Warp& warp_at(unsigned sub_core, unsigned slot) { return warps_[slot * sub_cores_.size() + sub_core]; }
  [[nodiscard]] Counters& counters_of(const Warp& warp) const { return warp.block->launch->stats[thread_].counters; }

  Cycle now_ = 0, next_event_ = kNever;
  const PipeTimings& timings_;
  SmObserver* observer_ = nullptr;
  Counters* scheduler_counters_ = nullptr;
  unsigned number_, thread_ = 0;
  bool signalled_ = false, progressed_ = false;
  std::vector<SubCore> sub_cores_;
  std::vector<Warp> warps_;
  LoadStoreUnit lsu_;
  Port barrier_port_;
  std::uint32_t barrier_latency_, mbarrier_latency_, cluster_barrier_latency_, warp_start_cycles_;
  double cycles_per_ns_;
  std::uint64_t newest_launch_ = 0;
  unsigned next_sub_core_ = 0;
  std::vector<Warp*> polling_, polled_;
  std::vector<BlockStart> arrivals_;
  std::vector<BlockEnd> finished_;
  std::vector<Resident> residents_;
  std::vector<std::unique_ptr<Block>> blocks_;  // those with no launch are free
};

}  // namespace warpsim
