// Where the lanes that part at a branch meet again.
#pragma once

#include <span>

#include "traces/ptx/program.h"

namespace warpsim::ptx {

// Sets `reconvergence` in one function's segments, the first of which has the index `entry`. That is the immediate
// post-dominator once side exits are left out: lanes that leave the kernel early are not waited for.
void find_reconvergence(const Function& function, std::span<Segment> segments, std::uint32_t entry);

}  // namespace warpsim::ptx
