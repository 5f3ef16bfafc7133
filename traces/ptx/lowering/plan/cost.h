// Guesses at the size of machine code before it is selected, for the choices that shape the blocks.
#pragma once

#include <span>

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

struct CodeSize {
  unsigned instructions = 0;

  unsigned global_loads = 0, shared_loads = 0, local_loads = 0, stores = 0;

  bool is_straight = true;   // no wait but barriers, and no call, timed instruction or expansion that branches
  bool is_lane_wise = true;  // nothing that the warp does together
};

std::span<const Instruction> instructions_of(const Body& body, const Slot& slot);
// Without the branches that close the slots.
CodeSize size_of(const Body& body, std::span<const Slot> slots);

}  // namespace warpsim::ptx::lowering
