// Values that live on the stack.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// Each returns the bytes of stack that it takes, from `stack_offset` on.

// Keeps the least used values on the stack until about `limit` registers are enough.
std::uint32_t spill(Body& body, unsigned limit, std::uint32_t stack_offset);
// A function that may be entered again while it runs saves the registers that it keeps across its calls.
std::uint32_t save_registers(Body& body, std::uint32_t stack_offset);

}  // namespace warpsim::ptx::lowering
