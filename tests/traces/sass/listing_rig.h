// Runs machine code that is written by hand, so that no toolkit is needed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "traces/ptx/module.h"

namespace warpsim::test {

// Lines of sm_80 code, or labels. A line may end in control fields, as in "FADD R0, R1, R2 # stall=4 result=1 waits=2".
// The kernel is saxpy(int, float, float* out, float*), and starts with the lane in R0, zero in R4, and its word of
// `out` at R2.64. It ends by storing R4 there.
std::shared_ptr<const ptx::Module> module_of(const std::string& lines);

// What each of 32 lanes stored.
std::vector<std::uint32_t> lane_results(const std::string& lines);
// One warp on an A100.
std::uint64_t cycles_of(const std::string& lines, const std::vector<std::string>& settings = {});

}  // namespace warpsim::test
