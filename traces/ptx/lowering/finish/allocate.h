// Gives each value a register.
#pragma once

#include "traces/ptx/lowering/finish/coalesce.h"

namespace warpsim::ptx::lowering {

// By Value. The numbers only carry dependences and banks: occupancy follows the count of live values instead.
std::vector<Reg> allocate_registers(const Body& body, const Homes& homes);

}  // namespace warpsim::ptx::lowering
