// Cuts a function into segments.
#pragma once

#include <vector>

#include "traces/ptx/program.h"

namespace warpsim::ptx {

// Adds the segments of the program's function `index` to the program.
void append_segments(Program& program, std::uint32_t index);

}  // namespace warpsim::ptx
