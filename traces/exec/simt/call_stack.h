// The calls that a warp's lanes have yet to return from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

class WarpRunner;

// Copies `lanes` of one row to another of the same width.
void copy_lanes(std::byte* to, const std::byte* from, Width width, LaneMask lanes);

[[noreturn]] void stack_overflow(const WarpRunner& warp, unsigned lane);

class CallStack {
 public:
  struct Return {
    LaneMask lanes = 0;
    std::uint32_t resume = 0;
  };

  void clear() { calls_.clear(); }
  // Saves the caller's registers, makes the callee's frames and passes the arguments.
  void push(WarpRunner& warp, const CallSite& site, const FunctionCode& callee, LaneMask lanes);
  // Undoes that for those of `lanes` that made the latest call, and passes the results.
  Return pop(WarpRunner& warp, LaneMask lanes);
  [[nodiscard]] std::uint64_t digest(std::uint64_t seed) const;

 private:
  struct Call {
    const CallSite* site = nullptr;
    const FunctionCode* callee = nullptr;
    LaneMask lanes = 0;
    std::vector<std::byte> saved;
  };

  std::vector<Call> calls_;
};

}  // namespace warpsim::exec
