#include "tools/calibrate/least_squares.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace warpsim::calibrate {
namespace {

TEST(Slope, LeavesAFixedCostOutAndNeedsTwoPoints) {
  EXPECT_NEAR(slope_of({{1e9, 4100}, {2e9, 8100}, {4e9, 16100}}).value_or(0), 4e-6, 1e-15);
  EXPECT_FALSE(slope_of({{1, 1}}));
}

TEST(NonnegativeLeastSquares, RecoversColumnsOfAnyScaleAndLeavesAnEmptyOneAtZero) {
  const std::vector<double> x = nonnegative_least_squares({{1, 1e9, 0}, {1, 3e9, 0}, {1, 4e9, 0}}, {7, 11, 13});
  EXPECT_NEAR(x[0], 5, 1e-9);
  EXPECT_NEAR(x[1], 2e-9, 1e-18);
  EXPECT_EQ(x[2], 0);
}

// At the optimum no value is negative, and none could move without making the fit worse.
TEST(NonnegativeLeastSquares, MeetsTheOptimalityConditionsOnRandomProblems) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector rows(9, std::vector<double>(5));
    std::vector<double> targets(rows.size()), gains(5);
    for (double& target : targets) target = draw(random);
    for (auto& row : rows) std::ranges::generate(row, [&] { return draw(random); });
    const std::vector<double> x = nonnegative_least_squares(rows, targets);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double miss = targets[row] - std::inner_product(x.begin(), x.end(), rows[row].begin(), 0.0);
      for (std::size_t column = 0; column < x.size(); ++column) gains[column] += miss * rows[row][column];
    }
    for (std::size_t column = 0; column < x.size(); ++column) {
      EXPECT_GE(x[column], 0);
      EXPECT_LT(x[column] > 0 ? std::abs(gains[column]) : gains[column], 1e-8) << trial;
    }
  }
}

}  // namespace
}  // namespace warpsim::calibrate
