// Builds programs with nvcc and runs them under warpsim, in a scratch folder.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "sim/cuda/toolkit.h"
#include "tests/support/program.h"

namespace warpsim::test {

class OnStandIns : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  void SetUp() override {
    if (cudart::find_tools("nvcc").empty() || !std::filesystem::exists(build_folder() + "/warpsim-cudart"))
      GTEST_SKIP() << "nvcc is not installed";
  }

  static std::string source(const std::string& name) {
    return std::filesystem::absolute("tests/tools/driver/programs/" + name);
  }

  void nvcc(Words words) const {
    words.insert(words.begin(), {cudart::find_tools("nvcc").front(), "-arch=sm_90"});
    const Outcome outcome = run_program(words, scratch_.path());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  // `words` start with the command.
  [[nodiscard]] Outcome warpsim(Words words) const {
    words.insert(words.begin() + 1, {"--gpu=h100", "--quiet"});
    return run_warpsim(words, scratch_.path());
  }

  [[nodiscard]] Outcome script(const std::string& text) const { return warpsim({"run", "sh", "--", "-c", text}); }

  // The rows, without the header.
  [[nodiscard]] std::string query(const std::string& sql) const {
    const std::string rows = run_warpsim({"query", sql, "--format", "csv"}, scratch_.path()).out;
    return rows.substr(rows.find('\n') + 1);
  }

  Scratch scratch_;
};

}  // namespace warpsim::test
