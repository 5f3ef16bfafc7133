// Finds out that a launch will never end.
#pragma once

#include <cstdint>
#include <span>

#include "traces/exec/simt/domain.h"

namespace warpsim::exec {

// When every warp waits or repeats itself, writes start to be checked. If every warp then repeats itself again or
// does not run at all, and no write has changed anything, nothing ever will change.
class SpinWatch {
 public:
  explicit SpinWatch(Execution& execution) : execution_(execution) {}

  // Call it while no warp is running.
  bool is_endless(std::span<Domain* const> domains);
  // After `is_endless` was true: whether something outside the launch may still end the spin.
  bool may_be_released();

 private:
  Execution& execution_;
  std::uint64_t looks_ = 0, patience_ = 64;
  bool stalled_ = false;
};

// Throws KernelFault, saying who waits where for what.
[[noreturn]] void report_deadlock(std::span<Domain* const> domains);

}  // namespace warpsim::exec
