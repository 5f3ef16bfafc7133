// The floating-point halves of instructions whose rules start with the integers.
#pragma once

#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {

void select_float_add(Selector& s);  // and sub
void select_float_multiply(Selector& s);
void select_float_fma(Selector& s);
void select_float_divide(Selector& s);
void select_float_sign(Selector& s);  // neg and abs
void select_float_extremum(Selector& s);

}  // namespace warpsim::ptx::lowering
