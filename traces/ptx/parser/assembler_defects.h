// Where NVIDIA's assembler is known to depart from PTX, so that a program gives here what it gives on a card.
#pragma once

#include "traces/ptx/module.h"

namespace warpsim::ptx {

// ptxas 13.0 splits the operand of a shared-memory atomic on .f16x2 or .bf16x2 in two. If `cvt.u32.u64` made that
// operand, it splits the 64-bit source instead, so the upper half comes from bits 32 to 47.
void reproduce_assembler_defects(Function& function);

}  // namespace warpsim::ptx
