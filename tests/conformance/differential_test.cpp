// Random kernels, as machine code of each architecture and as PTX, against what an H200 printed.
#include <gtest/gtest.h>

#include "tests/support/machine_code.h"
#include "tests/support/program.h"

namespace warpsim::test {
namespace {

struct DifferentialTarget {
  unsigned architecture;
  std::string gpu;
};

class Differential : public testing::TestWithParam<DifferentialTarget> {};

TEST_P(Differential, RandomKernelsGiveTheCardsAnswers) {
  const MachineCode machine_code;
  const auto& [architecture, gpu] = GetParam();
  if (!MachineCode::is_possible(architecture)) GTEST_SKIP() << "no nvcc and nvdisasm for sm_" << architecture;
  const Scratch scratch;
  const Outcome outcome =
      run_program({"tools/differential/run", "--seed", "3", "--count", "40", "--answers", "tests/conformance/h200/seed_3.txt",
                   "--arch", "sm_" + std::to_string(architecture), "--gpu", gpu, "--warpsim", warpsim_path(), "--folder",
                   scratch.path("")});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(Architectures, Differential,
                         testing::Values(DifferentialTarget{70, "v100"}, DifferentialTarget{75, "a100"},
                                         DifferentialTarget{80, "a100"}, DifferentialTarget{86, "rtx3090"},
                                         DifferentialTarget{89, "h100"}, DifferentialTarget{90, "h100"}),
                         [](const auto& target) { return "sm_" + std::to_string(target.param.architecture); });

}  // namespace
}  // namespace warpsim::test
