// The figures that sum a validation up. Every mean is taken within each workload first, then over workloads.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tools/validate/comparison.h"

namespace warpsim::validate {

// The mean of |simulated - measured| / measured cycles; 1 for a workload that failed or matched nothing.
// Nothing if it has no export, or one without cycles or times.
std::optional<double> error_of(const WorkloadComparison& workload);

struct LaunchPlace {
  const WorkloadComparison* workload = nullptr;
  const LaunchComparison* launch = nullptr;
  double error = 0;
};

struct Score {
  std::optional<double> error;
  std::optional<double> bias;         // the same mean of signed errors, over the workloads that ran
  std::optional<double> correlation;  // Pearson's, of cycles over launches
  std::size_t workloads = 0;          // that count in `error`
  std::size_t matched = 0;
  std::vector<LaunchPlace> timed;  // the worst first

  [[nodiscard]] std::size_t within(double limit) const;
};

Score score_of(const std::vector<WorkloadComparison>& workloads);

struct CounterScore {
  std::string name;
  std::size_t launches = 0;  // where the card's figure is not 0
  double mean_error = 0, median_error = 0;
  double measured = 0, simulated = 0;  // summed over all launches
  LaunchPlace worst{};
};

std::vector<CounterScore> counter_scores(const std::vector<WorkloadComparison>& workloads);

// A reason's share of all the stalls of a launch, on each side.
std::vector<Difference> stall_shares(const LaunchComparison& launch);

struct StallScore {
  std::string name;
  double measured = 0, simulated = 0, gap = 0;  // mean shares, and the mean distance between them
};

std::vector<StallScore> stall_scores(const std::vector<WorkloadComparison>& workloads);

}  // namespace warpsim::validate
