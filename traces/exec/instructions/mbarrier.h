// mbarriers: what the scheduler and the asynchronous copies need of them.
#pragma once

#include <cstdint>
#include <string>

#include "traces/exec/memory/access.h"

namespace warpsim::exec {

struct Mbarrier;

// What one instruction does to mbarriers, in any number of lanes and blocks, which the stream holds as one signal.
// A wait counts exactly the signals that were recorded, so whatever does not fit the record is just not waited for.
class Signal {
 public:
  explicit Signal(WarpRunner& warp) : warp_(warp) {}

  // Faults if no mbarrier was initialised there.
  Mbarrier& touch(SharedPlace place, unsigned lane);
  // Changes the counts of what the phase still waits for, and ends it if that is nothing.
  void change(SharedPlace place, unsigned lane, std::int64_t arrivals, std::int64_t bytes);
  void record() const;

 private:
  WarpRunner& warp_;
  std::uint32_t offset_ = 0, phase_ = 0, ranks_ = 0;
};

// Where an operand's mbarrier is, for one lane.
SharedPlace mbarrier_place(const WarpRunner& warp, ptx::StateSpace space, const AddressOperand& operand, unsigned lane);

// For a test_wait or try_wait.
bool wait_is_over(const WarpRunner& warp, const Operation& op, LaneMask lanes);
std::string describe_mbarrier(const WarpRunner& warp, const Operation& op, LaneMask lanes);

}  // namespace warpsim::exec
