// The stand-ins for cuBLAS and cuRAND, under a program that checks their answers against the host's.
#include <gmock/gmock.h>

#include <filesystem>

#include "sim/cuda/toolkit.h"
#include "tests/support/machine_code.h"
#include "tests/support/program.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class StandInLibraries : public testing::Test {
 protected:
  // The program needs NVIDIA's headers, and its libraries to link with.
  void SetUp() override {
    const std::vector<std::filesystem::path> nvcc = cudart::find_tools("nvcc");
    if (nvcc.empty() || !std::filesystem::exists(build_folder() + "/warpsim-cudart/libcurand.so.10"))
      GTEST_SKIP() << "nvcc is not installed";
    const std::string headers = scratch_.write("headers.cpp", "#include <cublasLt.h>\n#include <curand.h>\n");
    if (run_program({nvcc.front(), "-M", headers}).status != 0) GTEST_SKIP() << "cuBLAS or cuRAND is not installed";
  }

  Outcome run(Words options, const Words& parts) const {
    options.insert(options.begin(), {"run", "tests/tools/libraries/programs/libraries.cu", "--nvcc-flag=-arch=sm_80",
                                     "--nvcc-flag=-lcublas", "--nvcc-flag=-lcublasLt", "--nvcc-flag=-lcurand", "--db",
                                     scratch_.path("results.db")});
    options.emplace_back("--");
    options.insert(options.end(), parts.begin(), parts.end());
    Outcome outcome = run_warpsim(options);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    return outcome;
  }

  [[nodiscard]] std::string kernels() const {
    return run_warpsim({"query", "SELECT DISTINCT kernel FROM kernel_results", "--db", scratch_.path("results.db")})
        .out;
  }

 private:
  Scratch scratch_;
};

TEST_F(StandInLibraries, ProductsAreRightOnHopperAsMachineCode) {
  const MachineCode machine_code;
  run({"--gpu", "h100", "--functional"}, {"gemm", "typed", "epilogues"});
  EXPECT_THAT(kernels(), AllOf(HasSubstr("stand_in_cublas_wgmma_bf16_128"), HasSubstr("stand_in_cublas_wgmma_tf32_128"),
                               HasSubstr("stand_in_cublas_mma_f16"), HasSubstr("stand_in_cublas_gemv_c64")));
}

TEST_F(StandInLibraries, ATallTileIsUsedWhereItFillsTheSms) {
  run({"--gpu", "h100", "--functional"}, {"tall"});
  EXPECT_THAT(kernels(), Not(HasSubstr("_256")));
  run({"--gpu", "h100", "--set", "gpu.gpcs=1", "--set", "sm.count=4", "--set", "cluster.lone_tpcs=0"}, {"tall"});
  EXPECT_THAT(kernels(), AllOf(HasSubstr("wgmma_bf16_256"), HasSubstr("wgmma_f16_256")));
}

TEST_F(StandInLibraries, OlderGpusGetKernelsThatTheyCanRun) {
  run({"--gpu", "v100", "--functional", "--code", "ptx"}, {"gemm"});
  EXPECT_THAT(kernels(), Not(HasSubstr("mma")));
  run({"--gpu", "a100", "--functional", "--code", "ptx"}, {"gemm"});
  EXPECT_THAT(kernels(), AllOf(HasSubstr("_mma_bf16"), Not(HasSubstr("wgmma"))));
}

TEST_F(StandInLibraries, Level1IsRightAndTheSummarySaysThatItIsAStandIn) {
  const Outcome outcome = run({"--gpu", "a100"}, {"level1"});
  EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("Stand-ins: "), HasSubstr("warpsim capture")));
}

// random.txt is what the program printed with NVIDIA's cuRAND on an H200.
TEST_F(StandInLibraries, ASeedGivesTheNumbersThatItGivesInCurand) {
  EXPECT_EQ(run({"--gpu", "a100", "--functional", "--quiet"}, {"random"}).out,
            read_bytes("tests/tools/libraries/programs/random.txt", 4096));
}

TEST_F(StandInLibraries, WhatTheyLackIsRefusedByName) {
  const Outcome outcome = run({"--gpu", "a100", "--functional"}, {"refusals"});
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("cublasStrsm_v2 is not in"), HasSubstr("cublasSgemmEx with A of f16, B of f32"),
                    HasSubstr("epilogue 512"), HasSubstr("MTGP32"), HasSubstr("warpsim capture")));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("Stand-ins: ")));
}

}  // namespace
}  // namespace warpsim::test
