// Orders each block's instructions so that slow ones start early, as far as registers allow.
#pragma once

#include "traces/ptx/lowering/finish/coalesce.h"
#include "traces/ptx/lowering/finish/liveness.h"

namespace warpsim::ptx::lowering {

// No move takes the number of live general registers past `limit`, or that of predicates past the seven there are.
void schedule(Body& body, const Homes& homes, unsigned limit, Recomputed recomputed);

}  // namespace warpsim::ptx::lowering
