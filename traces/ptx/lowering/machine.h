// Machine code needs no lowering: each segment's ops are its own instructions.
#pragma once

#include "traces/ptx/lowering/kernel.h"

namespace warpsim::ptx {

// `kernel` has its program, and room for its segments.
void take_machine_ops(LoweredKernel& kernel);

}  // namespace warpsim::ptx
