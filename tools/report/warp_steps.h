// The steps of a followed warp, as rows of the table `warp_steps` and as text.
#pragma once

#include <cstdint>
#include <string>

#include "sim/results/database.h"
#include "traces/exec/warp_trail.h"

namespace warpsim::report {

// `module` is the one that the warp executed.
void store_steps(const Database& database, RunId run, std::uint64_t launch, const exec::WarpTrail& trail,
                 const ptx::Module& module);

// A line for each step and register, under the source lines that they came from.
std::string steps_as_text(const Database& database, RunId run, LaneMask lanes);

}  // namespace warpsim::report
