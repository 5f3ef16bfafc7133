// A validation as text.
#pragma once

#include <string>
#include <vector>

#include "tools/validate/comparison.h"
#include "tools/validate/score.h"

namespace warpsim::validate {

// One line per launch: both cycle counts, the error, and the counter and stall reason that are furthest off.
std::string launch_report(const std::vector<WorkloadComparison>& workloads);
// Every compared figure of every launch.
std::string detail_report(const std::vector<WorkloadComparison>& workloads);
// Each counter and stall reason over all launches.
std::string counter_report(const std::vector<WorkloadComparison>& workloads);
// Whatever failed, had no export or found no partner.
std::string problem_report(const std::vector<WorkloadComparison>& workloads);
std::string score_report(const Score& score);

}  // namespace warpsim::validate
