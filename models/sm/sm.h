// One streaming multiprocessor. It runs alone for a window, doing work per event and skipping idle cycles.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/sm/load_store_unit.h"
#include "models/sm/sleepers.h"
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
  // `config` must outlive the SM.
  Sm(const Config& config, unsigned number);

  // Between windows. The block's cycle must not be before the next window.
  void assign(BlockStart start);
  std::vector<BlockEnd>& finished_blocks() { return finished_; }
  CrossbarPort& port() { return lsu_.path().port(); }
  void forget_code() { lsu_.read_only().forget_code(); }
  void observe(SmObserver* observer) { observer_ = observer; }

  // `end - start` is at most kLongestWindow, and no request of the last window is answered before `start`.
  void run(Cycle start, Cycle end, unsigned thread, WarpDecoder& decoder);
  // Brings the SM into the host's cache, for a `run` that follows soon.
  void prefetch_state() const;
  // The first cycle at which `run` has something to do.
  [[nodiscard]] Cycle next_event() const { return next_event_; }
  // Whether a warp waits for something outside this SM, so that `run` should look again after each window.
  [[nodiscard]] bool polls() const { return !polling_.empty(); }
  // Whether the last window did more than poll.
  [[nodiscard]] bool progressed() const { return progressed_; }
  // Whether a warp is still at work that has read its stream to the end.
  [[nodiscard]] bool issues_ended_streams() const { return ended_streams_ != 0; }
  // A line for each waiting warp.
  [[nodiscard]] std::vector<std::string> describe_waits() const;

 private:
  struct Resident {
    Launch* launch;
    unsigned blocks;
    Cycle latest_finish;
  };

  // sm.cpp
  void begin_window(Cycle start, Cycle end);
  void end_window(Cycle end);

  // sm_issue.cpp
  void run_events(Cycle end);
  // The same while nothing observes, and the sub-cores are usual.
  void run_usual_events(Cycle end);
  [[nodiscard]] Cycle next_event_before(Cycle end) {
    return least(least(lsu_.path().next_cycle(), sleepers_.next_cycle()), end);
  }
  void serve_event(Cycle cycle);
  static void count_issue(Warp& warp, const PlannedOp& op, Cycle now);
  static void charge_waits(Warp& warp, unsigned throttled, Cycle now);
  void observe_issue(Warp& warp, unsigned throttled, Cycle now);
  // These return when the op's pipe is free again.
  Cycle issue_global(Warp& warp, const PlannedOp& op, Cycle now);
  Cycle issue_constant(Warp& warp, const PlannedOp& op, Cycle now);
  Cycle issue_to_banks(Warp& warp, const PlannedOp& op, Cycle now);
  Cycle start_any_work(Warp& warp, const PlannedOp& op, Cycle now);
  Cycle start_work(Warp& warp, const PlannedOp& op, Start likely, Cycle now);
  Stamp further_waits(const Warp& warp, Cycle now);
  void finish_issue(Warp& warp, const PlannedOp& op, Cycle free_at);
  void issue_special(Warp& warp, const PlannedOp& op);
  void issue_tensor(Warp& warp, const PlannedOp& op, SubCore& sub_core);
  void charge(Warp& warp, std::uint32_t site, Stall reason, Cycle until) {
    if (until <= warp.accounted) return;
    if (observer_ != nullptr) [[unlikely]]
      observer_->stalled(observed(warp), warp.accounted, until, site, reason);
    warp.stats->sites[site].stall_cycles[static_cast<unsigned>(reason)] += until - warp.accounted;
    warp.accounted = until;
  }
  void charge_throttle(Warp& warp, unsigned cycles);
  static ObservedWarp observed(const Warp& warp);

  // sm_progress.cpp: the way from one op to the next.
  [[gnu::always_inline]] void proceed(Warp& warp, SubCore& sub_core) {
    if ((warp.op->flags & warp.heeded) != 0) return proceed_carefully(warp);
    schedule(warp, sub_core, operands_ready(warp), warp.accounted);
  }
  static Stamp operands_ready(const Warp& warp, const PlannedOp& op, Cycle last_issue) {
    return most(most(warp.results[op.waits[0]], warp.results[op.waits[1]]), stamp(last_issue) + op.delay);
  }
  static Stamp operands_ready(const Warp& warp) { return operands_ready(warp, *warp.op, warp.last_issue); }
  static Stamp more_operands_ready(const Warp& warp) {
    Stamp ready = 0;
    for_each_bit(warp.op->more_waits, [&](unsigned slot) { ready = most(ready, warp.results[slot]); });
    return ready;
  }
  static Stamp note_ready(Warp& warp, Stamp ready) {
    warp.parked = static_cast<Parked>(ready >= stamp(kNever));
    return warp.ready = ready;
  }
  [[gnu::always_inline]] static void schedule(Warp& warp, SubCore& sub_core, Stamp ready, Cycle earliest) {
    sub_core.ready_at(warp.slot, *warp.op, most(cycle_of(note_ready(warp, ready)), earliest), reason_of(ready));
  }
  // The tape must be at a step.
  static const PlannedOp* take_step(Warp& warp) {
    const auto& step = warp.tape.read<StepEntry>();
    warp.heeded = step.heeded;
    const std::span visits = warp.tape.read_all<LaneMask>(step.visits);
    warp.visits = visits.empty() ? kWholeVisits.data() : visits.data();
    prefetch_soon(warp.tape.position() + kHostLineBytes);
    return warp.op = step.ops;
  }
  void proceed_carefully(Warp& warp);
  bool await_operands(Warp& warp);
  bool enter_step(Warp& warp);
  bool refill(Warp& warp);
  bool fetch_instruction(Warp& warp);
  bool must_sleep_first(Warp& warp);
  void sleep(Warp& warp);
  void resume(Warp& warp);
  void park(Warp& warp, Parked why) {
    warp.parked = why;
    sub_cores_[warp.sub_core].park(warp.slot);
  }
  void poll(Warp& warp, Parked why);
  void wake_polling();

  // sm_memory.cpp
  void issue_memory(Warp& warp, const PlannedOp& op, SubCore& sub_core);
  void advance_global_path();
  void take_replies(Cycle end);
  void deliver(const Ticket& ticket, Cycle done);
  void complete(Warp& warp, const Ticket& ticket, Stamp done);

  // sm_waits.cpp
  void issue_synchronisation(Warp& warp, const PlannedOp& op, SubCore& sub_core);
  void synchronise(Warp& warp, const PlannedOp& op);
  static void hold(Warp& warp, Hold kind, Stall reason, Cycle until = kNever);
  bool end_hold(Warp& warp);
  Cycle hold_ends(Warp& warp) const;
  void arrive(Warp& warp, const PlannedOp& op, const Record* record);
  void release_if_complete(Block& block, unsigned number, Cycle cycle);
  void signal(Block& block, std::uint64_t key, std::uint32_t ranks, Cycle cycle);
  void send_copy_signals(Warp& warp);

  // sm_blocks.cpp
  void start_block(BlockStart& start);
  void admit(Launch& launch, Cycle cycle);
  void finish_warp(Warp& warp);
  void finish_block(Block& block);
  void bind_thread(unsigned thread);

  Warp& warp_at(const SubCore& sub_core, std::size_t slot) { return warps_[sub_core.warp_number(slot)]; }

  Turns turns_;
  Cycle now_ = 0, next_event_ = kNever;
  WarpDecoder* decoder_ = nullptr;  // of the host thread that runs the SM
  SmObserver* observer_ = nullptr;
  Counters* scheduler_counters_ = nullptr;
  unsigned sub_core_count_, ended_streams_ = 0;
  unsigned number_, thread_ = 0;
  bool signalled_ = false, progressed_ = false;
  std::vector<SubCore> sub_cores_;
  std::vector<Warp> warps_;  // made with the first block
  Sleepers sleepers_;
  LoadStoreUnit lsu_;
  Port barrier_port_;
  std::uint32_t barrier_latency_, mbarrier_latency_, cluster_barrier_latency_, warp_start_cycles_;
  double cycles_per_ns_;
  std::uint64_t newest_launch_ = 0;
  unsigned next_sub_core_ = 0, warp_slots_;
  std::vector<Warp*> polling_, polled_;
  std::vector<BlockStart> arrivals_;
  std::vector<BlockEnd> finished_;
  std::vector<Resident> residents_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> free_blocks_;
};

}  // namespace warpsim
