// A stored run on one screen.
#pragma once

#include <cstdint>
#include <string>

#include "sim/results/database.h"

namespace warpsim {

// Each launch of a short run; for a long one, a line per kernel and the longest launch in full.
std::string run_summary(const Database& database, RunId run);

// Throws InputError if the run has no such launch.
std::string launch_summary(const Database& database, RunId run, std::uint64_t launch);

// "12.3 us", "4.56 ms"
std::string format_duration(double nanoseconds);

}  // namespace warpsim
