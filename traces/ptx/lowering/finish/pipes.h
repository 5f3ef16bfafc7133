// The last choices among instructions that do the same thing.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// Clears two registers at once, and gives moves, adds and shifts to the multiplier when the integer pipe is busier.
void balance_pipes(Body& body);

}  // namespace warpsim::ptx::lowering
