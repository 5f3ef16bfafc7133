#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/config/load.h"
#include "sim/config/values.h"
#include "tests/support/program.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

// A card with 60 W static, 400 pJ an instruction and 30 pJ a DRAM byte. The kernel that is held out takes double.
std::string measurements(int kernels) {
  std::string text = "kernel,held_out,watts,period_ns,warp_instructions,dram.read_bytes\n";
  for (int k = 1; k <= kernels; ++k) {
    const int instructions = k * 10000, bytes = k % 5 * 200000;
    const double watts = 60 + (instructions * 400.0 + bytes * 30.0) / 1e6;
    text += fmt::format("k{},{:d},{},1000,{},{}\n", k, k == 1, k == 1 ? 2 * watts : watts, instructions, bytes);
  }
  return text;
}

TEST(Power, TheFitRecoversEnergiesAndIgnoresWhatIsHeldOut) {
  const Scratch scratch;
  scratch.write("watts.csv", measurements(15));
  const Outcome outcome =
      run_warpsim({"power", "--against", "watts.csv", "--gpu", "a100", "--fit", "fit.toml"}, scratch.path());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("50.00% over 1 kernels held out"));
  const Config config = load_config(scratch.path("fit.toml"));
  EXPECT_EQ(as_number(config.get("energy.static_watts")), 60);
  EXPECT_EQ(as_number(config.get("energy.issue_pj")), 400);
  EXPECT_EQ(as_number(config.get("energy.dram_byte_pj")), 30);
  EXPECT_EQ(
      run_warpsim({"power", "--against", "watts.csv", "--gpu", "fit.toml", "--max-error", "49"}, scratch.path()).status,
      1);
}

TEST(Power, TooFewKernelsABadNumberOrAGpuWithNoFitAreRefused) {
  const Scratch scratch;
  const auto refusal = [&](const std::string& text, const std::vector<std::string>& more) {
    std::vector<std::string> words{"power", "--against", scratch.write("watts.csv", text)};
    words.insert(words.end(), more.begin(), more.end());
    const Outcome outcome = run_warpsim(words, scratch.path());
    return outcome.status == 2 ? outcome.err : "";
  };
  EXPECT_THAT(refusal(measurements(14), {"--fit", "fit.toml"}), HasSubstr("at least 14"));
  EXPECT_THAT(refusal("kernel,watts\nk,hot\n", {}), HasSubstr("watts.csv:2"));
  EXPECT_THAT(refusal(measurements(15), {"--gpu", "a100"}), HasSubstr("no energy fit"));
}

TEST(Power, TheH100KeepsItsAccuracyOnKernelsLeftOutOfItsFit) {
  if (!on_path("nvcc")) GTEST_SKIP() << "needs nvcc";
  const Scratch scratch;
  const Outcome outcome =
      run_warpsim({"power", "tools/probes/power.cu", "--against", "tools/probes/h100/power.csv", "--gpu", "h100",
                   "--max-error", "8", "--db", scratch.path("r.db"), "--", "--held-out"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("13 kernels held out"));
}

}  // namespace
}  // namespace warpsim::test
