// The cycles that docs/traces.md works out for the example traces on a V100.
#include <gmock/gmock.h>

#include "sim/traces/trace_workload.h"
#include "tests/sim/traces/timed.h"
#include "traces/formats/script/script.h"

namespace warpsim {
namespace {

// What one more repeat costs each kernel. Doubling the example's first constant cancels the launch's fixed cost.
std::vector<double> cycles_per_repeat(const std::string& example) {
  const Config v100 = load_config("v100");
  std::string text = read_text("traces/examples/" + example + ".wtrace");
  const auto once = test::timed(*trace_workload(formats::parse_script(text, example)), v100);
  const std::size_t value = text.find(" = ", text.find("\nlet ")) + 3;
  const double repeats = std::stod(text.substr(value));
  const auto twice = test::timed(*trace_workload(formats::parse_script(text.insert(value, "2 * "), example)), v100);
  std::vector<double> cycles(once.size());
  for (std::size_t i = 0; i < once.size(); ++i)
    cycles[i] = static_cast<double>(twice[i].cycles - once[i].cycles) / repeats;
  return cycles;
}

auto within_5_percent(const std::vector<double>& expected) {
  std::vector<testing::Matcher<double>> each(expected.size());
  std::ranges::transform(expected, each.begin(), [](double value) { return testing::DoubleNear(value, value / 20); });
  return testing::ElementsAreArray(each);
}

TEST(ExampleTraces, ChasesShowTheFourLatencies) {
  EXPECT_NEAR(cycles_per_repeat("latency_l1").at(0), 28, 2);
  EXPECT_NEAR(cycles_per_repeat("latency_l2").at(0), 193, 2);
  EXPECT_NEAR(cycles_per_repeat("latency_dram").at(0), 375, 2);
  EXPECT_NEAR(cycles_per_repeat("latency_tlb").at(0), 1029, 2);
}

TEST(ExampleTraces, LoadsCostTheSectorsThatTheyTouch) {
  constexpr double kBytesPerCycle = 900 * 0.94 / 1.53;
  constexpr double kThreads = 640 * 256;
  EXPECT_THAT(cycles_per_repeat("coalescing"),
              within_5_percent({kThreads * 4 / kBytesPerCycle, kThreads * 32 / kBytesPerCycle}));
}

TEST(ExampleTraces, ASharedLoadTakesACycleForEachWordOfItsBusiestBank) {
  EXPECT_THAT(cycles_per_repeat("bank_conflicts"), within_5_percent({32, 32 * 2, 32 * 32, 32, 32}));
}

TEST(ExampleTraces, DivergentPathsAddUp) {
  EXPECT_THAT(cycles_per_repeat("divergence"), within_5_percent({4, 2 * 4, 32 * 4}));
}

TEST(ExampleTraces, TensorCoresMultiplyEightTimesAsFastAsFp32Lanes) {
  EXPECT_THAT(cycles_per_repeat("tensor_pipe"), within_5_percent({16.0 * 4096 / 512, 16.0 * 4096 / 64}));
}

TEST(ExampleTraces, ThreeOperandsInOneBankTakeACycleMore) {
  EXPECT_THAT(cycles_per_repeat("register_banks"), within_5_percent({4 * 2, 4 * 3}));
}

}  // namespace
}  // namespace warpsim
