// Divergence: which lanes of a warp are where, and where they are to meet again.
// Each lane's own position is always right. Joins only decide who runs together, so lanes may leave them at any time.
#pragma once

#include <cstdint>
#include <vector>

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

struct Path {
  enum class State : std::uint8_t {
    ready,
    parked,    // at the start of a stretch that gathers
    excused,   // may enter that stretch as it is
    gathered,  // has had that stretch's first operation done for it
  };

  std::uint32_t stretch = 0;
  LaneMask lanes = 0;
  std::uint32_t depth = 0;  // of calls
  LaneMask needed = 0;      // by a parked path
  State state = State::ready;
};

class Paths {
 public:
  void reset(LaneMask lanes);

  [[nodiscard]] LaneMask live() const { return live_; }
  [[nodiscard]] bool running() const { return current.lanes != 0; }
  [[nodiscard]] bool diverged() const { return current.lanes != live_; }
  // Where the current path should call `arrive`.
  [[nodiscard]] std::uint32_t meeting() const { return meeting_; }

  // The current path's lanes will meet again at `stretch`.
  void expect_meeting(std::uint32_t stretch) { expect_meeting(stretch, current.lanes, current.depth); }
  void expect_meeting(std::uint32_t stretch, LaneMask lanes, std::uint32_t depth);
  // Some or all of the current path's lanes go their own way.
  void fork(LaneMask lanes, std::uint32_t stretch, std::uint32_t depth);
  void arrive();
  void retire(LaneMask lanes);
  void leave_function(LaneMask lanes);
  // Takes these lanes out of the joins that do not expect them all, so that they can become one path.
  void unite(LaneMask lanes);

  // The convergence barriers of machine code: BSSY, BREAK, YIELD, and BSYNC for the lanes that have just passed it.
  void set_barrier(std::uint32_t barrier, LaneMask lanes);
  void leave_barrier(std::uint32_t barrier, LaneMask lanes);
  void yield_barriers(LaneMask lanes);
  void wait_at_barrier(std::uint32_t barrier, LaneMask lanes);

  void park(LaneMask needed);
  void yield();   // the current path goes to the back of the queue
  bool resume();  // false if no path is ready
  // Lets the lanes that wait at the innermost join go on without the others. False if none wait.
  // The code after a barrier counts on its lanes being together, unless they have yielded: then only `anyway` does.
  bool release_joined(bool anyway);
  [[nodiscard]] bool has_ready_path() const;

  Path current;
  std::vector<Path> others;  // the last that is not parked runs next

 private:
  static constexpr std::uint32_t kNoBarrier = ~std::uint32_t{0};

  struct Join {
    std::uint32_t stretch = 0, depth = 0;
    LaneMask lanes = 0, arrived = 0;
    std::uint32_t barrier = kNoBarrier;  // one that has a barrier learns its stretch from the first lanes to arrive
    bool is_strict = false;
  };

  Join* innermost(LaneMask lanes);  // of those without a barrier, which lanes join just by being there
  Join* barrier_of(std::uint32_t barrier, LaneMask lanes);
  void settle();

  std::vector<Join> joins_;  // outer ones first
  std::uint32_t meeting_ = kNoStretch;
  LaneMask live_ = 0;
};

}  // namespace warpsim::exec
