// The trips of a compare-and-swap loop, which depend on how many lanes share an address.
#pragma once

#include "traces/ptx/lowering/kernel.h"

namespace warpsim::ptx {

// Gives the region's ops with each swap loop repeated until every lane has won. Each further trip adds a visit to
// `visits`, which holds those of the region, and a record to `chunk`.
void repeat_swap_loops(const Region& region, WarpChunk& chunk, std::vector<Visit>& visits, std::vector<Op>& ops);

}  // namespace warpsim::ptx
