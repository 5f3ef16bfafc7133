// From finished code to the ops and regions of a kernel.
#pragma once

#include "traces/ptx/lowering/code.h"
#include "traces/ptx/lowering/kernel.h"

namespace warpsim::ptx::lowering {

// Adds the function after those that the kernel has. `registers` is by Value.
void emit(const Body& body, const std::vector<Reg>& registers, LoweredKernel& kernel);

}  // namespace warpsim::ptx::lowering
