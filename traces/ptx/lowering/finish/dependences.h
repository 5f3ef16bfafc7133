// What must come before what within a block.
#pragma once

#include "traces/ptx/lowering/finish/coalesce.h"

namespace warpsim::ptx::lowering {

inline constexpr std::uint32_t kAssumedLoadLatency = 240;  // from global memory

// Between instructions of a block, by their indices: always from an earlier to a later one.
struct Dependence {
  std::uint32_t from = 0, to = 0;
  std::uint32_t latency = 0;  // in cycles, as the assembler assumes them
};

// Through registers and memory, and around the ends of parts. Walls are left to the scheduler.
std::vector<Dependence> find_dependences(const Body& body, Node block, const Homes& homes);
std::uint32_t assumed_latency(const Instr& instr);

}  // namespace warpsim::ptx::lowering
