// PTX that is seldom written gives the same answers as PTX and as machine code.
#include <gmock/gmock.h>

#include "sim/cuda/toolkit.h"
#include "tests/support/machine_code.h"
#include "tests/support/program.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

class RareForms : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "machine" && !MachineCode::is_possible()) GTEST_SKIP() << "nvcc or nvdisasm is not installed";
  }

  [[nodiscard]] Outcome run(const std::string& file) const {
    return run_warpsim({"run", "tests/traces/sass/programs/" + file, "--gpu", "h100", "--code", GetParam(), "--quiet",
                        "--db", scratch_.path("results.db")});
  }

 private:
  MachineCode machine_code_;
  Scratch scratch_;
};

TEST_P(RareForms, ShorthandsMeanWhatTheAssemblerMakesOfThem) {
  const Outcome outcome = run("shorthands.toml");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(RareForms, InstructionsGiveTheManualsAnswers) {
  if (cudart::find_tools("nvcc").empty()) GTEST_SKIP() << "nvcc is not installed";
  const Outcome outcome = run("rare_instructions.cu");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, read_bytes("tests/traces/sass/programs/rare_instructions.txt", 4096));
}

INSTANTIATE_TEST_SUITE_P(Code, RareForms, testing::Values("ptx", "machine"),
                         [](const auto& code) { return code.param; });

}  // namespace
}  // namespace warpsim::test
