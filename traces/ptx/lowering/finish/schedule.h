// Orders each block's instructions so that slow ones start in time, as far as registers allow.
#pragma once

#include "traces/ptx/lowering/finish/coalesce.h"

namespace warpsim::ptx::lowering {

// `budget` is for live general registers. A block that needs nearly all of it in any order may take a few more.
void schedule(Body& body, const Homes& homes, unsigned budget);

}  // namespace warpsim::ptx::lowering
