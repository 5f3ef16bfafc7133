// The last choices among instructions that do the same thing.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// Clears two registers at once, and gives moves, adds and shifts to the multiplier when the integer pipe is busier.
void balance_pipes(Body& body);
// The instructions that do nothing: loads that no lane runs before asynchronous copies, and pauses between FP64
// products.
void add_fillers(Body& body);

}  // namespace warpsim::ptx::lowering
