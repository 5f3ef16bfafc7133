#include "tools/validate/score.h"

#include <gtest/gtest.h>

namespace warpsim::validate {
namespace {

WorkloadComparison workload(const std::vector<std::pair<double, double>>& cycles) {
  WorkloadComparison result{"w", "w.csv"};
  for (const auto& [measured, simulated] : cycles)
    result.launches.push_back({0, 0, "k", Difference{"cycles", measured, simulated}});
  return result;
}

TEST(Score, ErrorsAreAveragedWithinAWorkloadAndThenOverWorkloads) {
  const std::vector workloads{workload({{100, 110}, {100, 70}}), workload({{1000, 1100}})};
  const Score score = score_of(workloads);
  EXPECT_NEAR(score.error.value_or(0), (0.2 + 0.1) / 2, 1e-12);
  EXPECT_NEAR(score.bias.value_or(1), (-0.1 + 0.1) / 2, 1e-12);
  EXPECT_NEAR(score.timed.front().error, -0.3, 1e-12);
  EXPECT_EQ(score.within(0.2), 2U);
}

TEST(Score, AWorkloadThatFailsOrMatchesNothingCountsInFull) {
  WorkloadComparison failed = workload({{100, 100}});
  failed.failure = "it faulted";
  const std::vector workloads{failed, workload({}), workload({{100, 100}}), WorkloadComparison{"no export"}};
  EXPECT_NEAR(score_of(workloads).error.value_or(0), 2.0 / 3, 1e-12);
}

TEST(Score, CorrelationNeedsThreeLaunches) {
  const std::vector two{workload({{1, 2}, {2, 4}})}, three{workload({{1, 1}, {2, 3}, {3, 2}})};
  EXPECT_FALSE(score_of(two).correlation);
  EXPECT_NEAR(score_of(three).correlation.value_or(0), 0.5, 1e-12);
}

TEST(Score, ACounterThatTheCardLeftAtZeroCountsOnlyInTheTotal) {
  std::vector workloads{workload({{1, 1}, {1, 1}})};
  workloads[0].launches[0].counters = {{"dram.read_bytes", 100, 120}};
  workloads[0].launches[1].counters = {{"dram.read_bytes", 0, 30}};
  const CounterScore score = counter_scores(workloads).at(0);
  EXPECT_EQ(score.launches, 1U);
  EXPECT_NEAR(score.mean_error, 0.2, 1e-12);
  EXPECT_EQ(score.simulated, 150);
}

}  // namespace
}  // namespace warpsim::validate
