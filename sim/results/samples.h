// A launch's use of the GPU over time, as rows of the table `samples`.
#pragma once

#include "sim/results/database.h"
#include "sim/session/listener.h"

namespace warpsim {

// `insert` has a parameter for each column. The launch must have been timed.
void write_samples(Statement& insert, RunId run, const LaunchReport& report, const Config& config);

}  // namespace warpsim
