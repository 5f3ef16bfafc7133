// Machine code from a real toolkit, under the commands that users give.
#include "sim/cuda/toolkit.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "tests/support/machine_code.h"
#include "tests/support/program.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* kLaunchFile = "traces/examples/bfs.toml";
constexpr const char* kNoPtx = "--nvcc-flag=-gencode=arch=compute_90,code=sm_90";
constexpr const char* kStrayStore = R"(__global__ void stray(int* words) {
  words[threadIdx.x * 100000] = 1;
}
int main() { int* words; cudaMalloc(&words, 4); stray<<<1, 2>>>(words); return cudaDeviceSynchronize(); }
)";

class Toolkit : public testing::Test {
 protected:
  void SetUp() override {
    if (!MachineCode::is_possible()) GTEST_SKIP() << "nvcc or nvdisasm is not installed";
  }

  [[nodiscard]] Outcome warpsim(Words words, const std::string& variable = "A=") const {
    words.insert(words.begin(), {"env", variable, warpsim_path()});
    words.insert(words.end(), {"--db", scratch.path("results.db")});
    return run_program(words);
  }

  [[nodiscard]] std::string answer(const std::string& sql) const {
    const std::string rows = warpsim({"query", sql, "--format", "csv"}).out;
    return std::string(trimmed(rows.substr(rows.find('\n') + 1)));
  }

  [[nodiscard]] std::string code_that_ran(const Words& words, const std::string& variable = "A=") const {
    const Outcome outcome = warpsim(words, variable);
    return outcome.status == 0 ? answer("SELECT DISTINCT code FROM kernel_results WHERE run_id = :run") : outcome.err;
  }

  MachineCode machine_code;
  Scratch scratch;
};

TEST_F(Toolkit, AutoTakesMachineCodeWhereItCan) {
  EXPECT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "a100"}), "machine");
  EXPECT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "a100", "--code", "ptx"}), "ptx");
  EXPECT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "p100"}), "ptx");
  for (const std::string tool : {"NVDISASM", "PTXAS"}) {
    const std::string hidden = "WARPSIM_" + tool + "=none";
    EXPECT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "a100"}, hidden), "ptx");
    EXPECT_THAT(code_that_ran({"run", kLaunchFile, "--gpu", "a100", "--code", "machine"}, hidden),
                HasSubstr("it needs " + lower_case(tool)));
  }
}

TEST_F(Toolkit, AProgramWithoutPtxIssuesTheCardsInstructionsOnAnyGpuWithItsUnits) {
  const Words run{"run", "traces/workloads/local_memory.cu", kNoPtx, "--launches", "1", "--gpu"};
  for (const std::string gpu : {"h100", "v100"}) {
    Words words = run;
    words.push_back(gpu);
    EXPECT_EQ(code_that_ran(words), "machine");
    EXPECT_EQ(answer("SELECT sum(warp_instructions) FROM kernel_results WHERE run_id = :run"), "3950592");
  }
  EXPECT_THAT(code_that_ran({"run", run[1], kNoPtx, "--gpu", "h100", "--code", "ptx"}), HasSubstr("no PTX"));
}

TEST_F(Toolkit, ALaunchFileCanNameACubin) {
  std::string text = read_text("traces/examples/saxpy.toml");
  const std::string cubin = std::filesystem::absolute("tools/fuzz/seeds/fatbin/saxpy.cubin");
  text.replace(text.find("saxpy.ptx"), 9, cubin);
  EXPECT_THAT(code_that_ran({"run", scratch.write("a.toml", text)}), HasSubstr("name it with cubin ="));
  text.replace(text.find("ptx ="), 3, "cubin");
  EXPECT_EQ(code_that_ran({"run", scratch.write("a.toml", text), "--functional"}), "machine");
}

TEST_F(Toolkit, ARecordingReplaysWithNoToolkitInTheSameCycles) {
  const std::string cycles = "SELECT sum(cycles) FROM kernel_results WHERE run_id = :run";
  ASSERT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "h100"}), "machine");
  const std::string live = answer(cycles);
  for (const std::string name : {"a.wtz", "a.wtrace"}) {
    ASSERT_EQ(warpsim({"record", kLaunchFile, "--gpu", "h100", "-o", scratch.path(name)}).status, 0);
    EXPECT_EQ(code_that_ran({"run", scratch.path(name), "--gpu", "h100"}, "WARPSIM_NVDISASM=none"), "machine");
    EXPECT_EQ(answer(cycles), live);
  }
}

TEST_F(Toolkit, AFaultNamesTheSourceLineAndTheInstruction) {
  const Outcome outcome = warpsim({"run", scratch.write("stray.cu", kStrayStore), "--gpu", "h100"});
  EXPECT_THAT(outcome.err, testing::ContainsRegex("stray.cu:2 \\(stray.cubin, at 0x[0-9a-f]+: `STG.E"));
}

TEST_F(Toolkit, AssembledPtxKeepsItsLines) {
  scratch.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n  bar.sync 0;\n  ret;\n}\n");
  const std::string file =
      scratch.write("k.toml", "ptx = 'k.ptx'\n[[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [64]\n");
  ASSERT_EQ(code_that_ran({"run", file, "--gpu", "h100"}), "machine");
  EXPECT_THAT(answer("SELECT source_lines.text FROM source_lines JOIN sites ON source_lines.line = source_line WHERE "
                     "opcode GLOB 'BAR*'"),
              HasSubstr("bar.sync 0;"));
}

TEST_F(Toolkit, FollowShowsOneStepForEachInstruction) {
  const Outcome outcome = warpsim({"follow", kLaunchFile, "--gpu", "h100", "--steps", "1000"});
  EXPECT_THAT(outcome.out, HasSubstr("S2R R"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("sass.")));
}

TEST_F(Toolkit, ASweepSaysWhereItComparesMachineCodeWithPtx) {
  const std::string file =
      scratch.write("mixed.toml", "workloads = ['" + std::filesystem::absolute(kLaunchFile).string() +
                                      "']\ngpus = ['a100', 'h100', 'p100']\n[baseline]\ngpu = 'a100'\n");
  EXPECT_THAT(warpsim({"sweep", file}).err, HasSubstr("point 2 compares machine code with PTX"));
  EXPECT_EQ(answer("SELECT point, mixed_code FROM speedups WHERE mixed_code IS NOT NULL"), "2,\"ptx against machine\"");
}

TEST_F(Toolkit, ASecondRunStartsNoDisassembler) {
  const std::string counting =
      scratch.write("nvdisasm", "#!/bin/sh\necho >> " + scratch.path("calls") + "\nexec " +
                                    cudart::find_tools("nvdisasm").front().string() + " \"$@\"\n");
  std::filesystem::permissions(counting, std::filesystem::perms::owner_all);
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(code_that_ran({"run", kLaunchFile, "--gpu", "h100"}, "WARPSIM_NVDISASM=" + counting), "machine");
  EXPECT_EQ(scratch.read("calls"), "\n");
}

TEST_F(Toolkit, ACensusCountsKernels) {
  EXPECT_EQ(run_warpsim({"census", "tools/fuzz/seeds/fatbin/saxpy.cubin"}).out,
            "1 of 1 kernels can be executed whole.\n");
}

}  // namespace
}  // namespace warpsim::test
