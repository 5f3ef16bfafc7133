// One warp, and the interpreter that moves it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "traces/exec/simt/call_stack.h"
#include "traces/exec/simt/domain.h"
#include "traces/exec/simt/paths.h"
#include "traces/exec/simt/repetition.h"
#include "traces/exec/warp.h"

namespace warpsim::exec {

enum class Status : std::uint8_t {
  ready,
  aside,  // at its first loop, until the block's other warps have had a turn
  // These go on when whoever drives the launch says so.
  full,     // its buffered stream is long enough
  timed,    // at a segment that the timing model has yet to reach
  commit,   // for the results of atomics
  yielded,  // it polls, so a functional run lets others have a turn
  // These wait for other warps.
  barrier,
  cluster_barrier,
  parked,  // no lane can run
  finished,
};

constexpr bool is_paused(Status status) { return status > Status::ready && status < Status::barrier; }

// The votes of the threads at a barrier, for bar.red.
struct BarrierVotes {
  std::uint32_t yes = 0, all = 0;
};

class WarpRunner : public Warp {
 public:
  // `registers` and `stacks` are zeroed.
  void start(Block& owner, unsigned warp, std::byte* registers, std::byte* stacks);
  // Runs until it must stop, and sets `status` to the reason.
  void run();
  // Lets the next timed segment run, at that cycle.
  void permit(Cycle now);
  // For when nothing else can move: lanes stop waiting to reconverge; failing that, a wait on an mbarrier times out.
  bool release_lanes() { return release_lanes(false); }
  bool time_out();

  // For handlers.
  [[nodiscard]] Execution& execution() const { return domain->execution; }
  [[nodiscard]] std::byte* bytes_of(Slot slot) const { return reinterpret_cast<std::byte*>(row<LaneMask>(slot)); }
  [[nodiscard]] std::byte* stack_of(unsigned lane) const {
    return local + std::size_t{lane} * execution().stack_stride;
  }
  [[nodiscard]] LaneMask active() const { return paths_.current.lanes; }
  [[nodiscard]] LaneMask live() const { return paths_.live(); }
  [[nodiscard]] Paths& paths() { return paths_; }
  // The wait begins at the end of the stretch.
  void wait_for(Status reason) {
    pending_ = reason;
    waiting_place_ = current->place;
  }
  void await_commit();
  Cycle read_clock();
  void sleep(std::uint32_t nanoseconds);

  [[nodiscard]] std::string describe_wait() const;  // "waits at ... for ..."
  [[nodiscard]] std::string describe_thread(unsigned lane) const;

  Domain* domain = nullptr;
  std::byte* local = nullptr;  // the lanes' stacks
  Status status = Status::finished;
  // While the lanes of several paths execute one collective instruction: all of them, and whether more paths follow.
  LaneMask partners = 0;
  bool more_partners = false;
  BarrierVotes votes;
  std::uint64_t cluster_phase = 0;  // how many phases of the cluster's barrier it has arrived in
  std::uint64_t awaited_window = 0;
  bool drained = false;  // it has finished, and its whole stream has been taken
  bool ran = false;      // since the launch's watch for a spin began
  RepetitionDetector repetition;
  ptx::WarpChunk buffer;

 private:
  Status follow_path();
  Status before_unusual(const Stretch& stretch);
  void execute(const Operation* first, const Operation* end, LaneMask lanes);
  void skip(const Operation& op) const;
  void diverge(const Stretch& stretch, LaneMask taken);
  void leave(const Stretch& stretch);
  void jump_by_table(const Stretch& stretch, LaneMask lanes);
  void call(const Stretch& stretch, LaneMask lanes);
  void return_from_call(LaneMask lanes);
  [[nodiscard]] bool is_far_ahead() const;
  Status after_loop(const Stretch& latch);
  Status after_poll(const Stretch& latch);
  Status sample_state(const Stretch& latch);
  void let_other_lanes_run();
  [[nodiscard]] std::uint64_t digest(std::uint32_t loop) const;  // of all registers if `loop` is kNoStretch

  // describe.cpp
  [[nodiscard]] std::string describe_parked(const Path& path) const;
  [[nodiscard]] std::uint32_t telling_place(const Stretch& stretch) const;

  // gathering.cpp
  bool choose_path();
  bool release_lanes(bool anyway);
  bool may_enter(const Stretch& stretch);
  [[nodiscard]] LaneMask lanes_needed(const Stretch& stretch) const;
  [[nodiscard]] bool phase_has_ended(const Path& path);
  void wake_parked_paths();
  [[nodiscard]] LaneMask complete_group(const Path& seed, bool anyway) const;
  void merge_group(LaneMask group);
  void execute_group(LaneMask group);
  void execute_for(const Path& path, const Operation& op);
  Slot exchange_operand(const Path& path);
  void hold_visit(LaneMask lanes);
  void restore_visit(LaneMask lanes);
  [[nodiscard]] const Stretch& stretch_of(const Path& path) const { return stretches_[path.stretch]; }
  [[nodiscard]] const Operation& operation_of(const Path& path) const { return operations_[stretch_of(path).first]; }

  const Stretch* stretches_ = nullptr;  // those of the kernel's code
  const Operation* operations_ = nullptr;
  Paths paths_;
  CallStack calls_;
  Status pending_ = Status::ready;
  std::uint32_t waiting_place_ = 0;
  const Stretch* last_poll_ = nullptr;
  std::string timed_out_wait_;  // for the report, if the warp turns out to poll that mbarrier for ever
  bool permitted_ = false;
  bool has_looped_ = false;
  bool polled_ = false, slept_ = false;  // since the last turn of a loop
  Cycle now_ = 0;
  int until_sample_ = 0;
  unsigned polls_in_turn_ = 0, yields_ = 0;
  std::uint64_t clock_reads_ = 0;  // a loop that reads the clock never counts as repeating itself
  struct {
    LaneMask lanes = 0;
    unsigned polls = 0;
    std::uint64_t digest = 0;
  } poller_;                                                      // the path of a diverged warp that polled last
  std::vector<std::pair<LaneMask, ptx::WarpChunk>> held_visits_;  // begun by paths that are parked in mid-segment
};

inline WarpRunner& runner_of(Warp& warp) { return static_cast<WarpRunner&>(warp); }
inline const WarpRunner& runner_of(const Warp& warp) { return static_cast<const WarpRunner&>(warp); }

}  // namespace warpsim::exec
