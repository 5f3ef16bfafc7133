// Cuts a function into segments.
#pragma once

#include <vector>

#include "traces/ptx/program.h"

namespace warpsim::ptx {

bool leaves_block(const Instruction& instruction);  // a branch, or the end of the function or thread
bool may_wait(const Instruction& instruction);      // for other warps or lanes

// Adds the segments of the program's function `index` to the program.
void append_segments(Program& program, std::uint32_t index);

}  // namespace warpsim::ptx
