// A validation in the results database, beside its runs.
#pragma once

#include <string_view>
#include <vector>

#include "sim/results/database.h"
#include "tools/validate/comparison.h"
#include "tools/validate/score.h"

namespace warpsim::validate {

// Adds one row to `validations`, and the rows that belong to it. Returns its validation_id.
std::int64_t store_validation(const Database& database, std::string_view gpu, std::string_view against,
                              const std::vector<WorkloadComparison>& workloads, const Score& score);

}  // namespace warpsim::validate
