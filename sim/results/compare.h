// What differs between two runs.
#pragma once

#include "sim/results/database.h"

namespace warpsim {

// Columns: section, name, first, second, change (second / first - 1). The sections are "run", "config", "total",
// "kernel" and "counter". Only totals are listed when equal. Counters come with the largest change first.
Table compare_runs(const Database& database, RunId first, RunId second);

}  // namespace warpsim
