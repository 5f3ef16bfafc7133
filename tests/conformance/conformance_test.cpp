// Runs the conformance programs and compares every line with what a real card printed.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "tests/support/program.h"
#include "traces/base/text_file.h"
#include "tests/support/machine_code.h"

namespace warpsim::test {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class CudaProgram : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!on_path("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  }

  [[nodiscard]] Outcome run(const std::string& program, std::vector<std::string> words) const {
    words.insert(words.begin(), {"run", program, "--gpu", "h100", "--quiet", "--db", scratch_.path("results.db")});
    return run_warpsim(words);
  }

 private:
  Scratch scratch_;
};

class Conformance : public CudaProgram {
 protected:
  void expect_answers(const std::string& card, const std::vector<std::string>& words) const {
    const Outcome outcome = run(fmt::format("tests/conformance/{}.cu", GetParam()), words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const std::vector<std::string> lines = lines_of(outcome.out);
    const std::vector<std::string> answers = lines_of(read_text(fmt::format("tests/conformance/{}/{}.txt", card, GetParam())));
    ASSERT_EQ(lines.size(), answers.size());
    for (std::size_t index = 0; index < lines.size(); ++index) {
      EXPECT_EQ(lines[index], answers[index]);
    }
  }
};

// The two cards have the same SM. The H200's answers are for seed 7, and are checked with timing on.
TEST_P(Conformance, EveryVariantGivesTheCardsAnswer) {
  expect_answers("h200", {"--", "7"});
  if (std::filesystem::exists(fmt::format("tests/conformance/h100/{}.txt", GetParam()))) expect_answers("h100", {"--functional"});
}

TEST_P(Conformance, MachineCodeGivesItToo) {
  const MachineCode machine_code;
  if (!MachineCode::is_possible()) GTEST_SKIP() << "nvdisasm is not installed";
  expect_answers("h200", {"--code", "machine", "--", "7"});
  expect_answers("h200", {"--code", "machine", "--functional", "--", "7"});
}

INSTANTIATE_TEST_SUITE_P(Programs, Conformance,
                         testing::Values("integer", "floating", "convert", "memory", "warp", "tensor", "corners", "video",
                                         "fragments", "texture", "hopper_wgmma", "hopper_tiles", "hopper_im2col", "hopper_maps", "hopper_async", "barriers"),
                         [](const auto& program) { return program.param; });

class Behaviour : public Conformance {};

TEST_P(Behaviour, IsTheCardsTimedAndFunctional) {
  const MachineCode machine_code;
  for (const std::string code : {"ptx", "auto"}) {
    expect_answers("h200", {"--code", code});
    expect_answers("h200", {"--code", code, "--functional"});
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Behaviour, testing::Values("printing", "launches"),
                         [](const auto& program) { return program.param; });

TEST_F(CudaProgram, OneThreadReleasesABufferForItsWholeWarpgroup) {
  const MachineCode machine_code;
  for (const std::string code : {"ptx", "auto"}) {
    EXPECT_EQ(run("tests/conformance/warpgroup.cu", {"--code", code}).out, "PASS\n");
    EXPECT_EQ(run("tests/conformance/warpgroup.cu", {"--code", code, "--functional"}).out, "PASS\n");
  }
}

class Builds : public CudaProgram {};

TEST_P(Builds, AKernelIsRightHoweverItIsCompiled) {
  const MachineCode machine_code;
  for (const std::string code : {"ptx", "auto"}) {
    const Outcome outcome = run("tests/conformance/builds.cu", {"--code", code, "--nvcc-flag=" + GetParam()});
    EXPECT_EQ(outcome.out, "values PASS\ntotal PASS\n") << outcome.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Flags, Builds, testing::Values("-G", "-lineinfo", "--use_fast_math"),
                         [](const auto& flag) { return flag.param.substr(flag.param.find_first_not_of('-')); });

}  // namespace
}  // namespace warpsim::test
