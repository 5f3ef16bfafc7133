// Whole runs, with their rows in every table that has a run_id column. Call both inside a Transaction.
#pragma once

#include "sim/results/database.h"

namespace warpsim {

// Returns the run's id in `to`. Its place in sweeps is not copied.
RunId copy_run(const Database& from, RunId run, const Database& to);

void delete_run(const Database& database, RunId run);

}  // namespace warpsim
