// Algebra on one instruction whose sources are already in their simplest form.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// May rewrite the instruction. Returns what its results equal if it need not run at all, and otherwise nothing.
Words fold(const Body& body, Instr& instr);

}  // namespace warpsim::ptx::lowering
