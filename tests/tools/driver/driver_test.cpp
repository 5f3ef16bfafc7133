// The stand-ins for the driver, NVML and nvidia-smi.
#include <sstream>

#include "sim/cuda/process.h"
#include "tests/support/machine_code.h"
#include "tests/tools/driver/fixture.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

class Driver : public OnStandIns {
 protected:
  [[nodiscard]] Outcome scenario(const Words& name) const {
    Words words{"run", source("driver_calls.cu"), "--nvcc-flag=-lcuda", "--"};
    words.insert(words.end(), name.begin(), name.end());
    return warpsim(words);
  }

  void expect_every_scenario_to_pass() const {
    std::istringstream names(scenario({}).out);
    int count = 0;
    for (std::string name; names >> name; ++count) {
      const Outcome outcome = scenario({name});
      EXPECT_EQ(outcome.status, 0) << name << ": " << outcome.out << outcome.err;
    }
    EXPECT_GE(count, 16);
  }

  void expect_to_load(const std::string& kind) const {
    scratch_.write("add.cu", "extern \"C\" __global__ void add(int* value, int amount) { *value += amount; }");
    nvcc({"-" + kind, "add.cu", "-o", "image"});
    setenv("IMAGE", scratch_.path("image").c_str(), 1);
    const Outcome outcome = scenario({"files_load"});
    unsetenv("IMAGE");
    EXPECT_EQ(outcome.status, 0) << kind << ": " << outcome.out << outcome.err;
    EXPECT_EQ(query("SELECT count(*) FROM kernel_results WHERE run_id = :run"), "2\n");
  }
};

TEST_F(Driver, EveryScenarioPasses) { expect_every_scenario_to_pass(); }

TEST_F(Driver, PtxAndFatbinsLoadFromFilesAndFromMemory) {
  expect_to_load("ptx");
  expect_to_load("fatbin");
}

TEST_F(Driver, ACubinLoadsAndEveryScenarioPassesAsMachineCode) {
  const MachineCode machine_code;
  if (!MachineCode::is_possible()) GTEST_SKIP() << "nvdisasm is not installed";
  expect_to_load("cubin");
  expect_every_scenario_to_pass();
}

TEST_F(Driver, AnUnsupportedCallNamesItself) {
  EXPECT_THAT(scenario({"unsupported_call"}).err, HasSubstr("cuMipmappedArrayDestroy is not supported"));
}

TEST_F(Driver, AnyCompilerLinksTheDriverAndNvmlAndAskingNvmlIsNoRun) {
  scratch_.write("ask.c", R"(#include <stdio.h>
int nvmlInit_v2(void), nvmlDeviceGetCount_v2(unsigned*), cuDriverGetVersion(int*);
int main(void) {
  unsigned count = 0;
  int version = 0;
  if (nvmlInit_v2() || nvmlDeviceGetCount_v2(&count) || cuDriverGetVersion(&version)) return 1;
  printf("%u %d", count, version);
})");
  const Outcome outcome =
      warpsim({"run", "sh", "--set", "host.gpus=3", "--", "-c", "cc ask.c -lcuda -lnvidia-ml && ./a.out"});
  EXPECT_EQ(outcome.out, "3 13000") << outcome.err;
  EXPECT_EQ(query("SELECT count(*) FROM runs"), "0\n");
}

TEST_F(Driver, NvidiaSmiAnswersWhatScriptsAskAndRefusesTheRest) {
  EXPECT_THAT(script("nvidia-smi").out, HasSubstr("H100"));
  EXPECT_THAT(script("nvidia-smi -L").out, testing::StartsWith("GPU 0: "));
  EXPECT_EQ(script("nvidia-smi -i 0 --query-gpu=compute_cap,clocks.max.sm --format=csv,noheader,nounits").out,
            "9.0, 1980\n");
  EXPECT_EQ(script("nvidia-smi --query-gpu=memory.used --format=csv").out, "memory.used [MiB]\n0 MiB\n");
  for (const char* wrong : {"nvidia-smi -i 1", "nvidia-smi --query-gpu=colour", "nvidia-smi -pm 1", "nvidia-smi -i"})
    EXPECT_EQ(script(wrong).status, 2) << wrong;
}

TEST_F(Driver, NumbaRunsUnchanged) {
  const std::string python = cudart::environment_variable("WARPSIM_TEST_PYTHON");
  if (python.empty() || !std::filesystem::exists(python))
    GTEST_SKIP() << "WARPSIM_TEST_PYTHON names no Python with Numba";
  const Outcome outcome = warpsim({"run", python, "--", std::filesystem::absolute("tests/frameworks/numba_test.py")});
  EXPECT_EQ(outcome.out, "PASS\n") << outcome.err;
  EXPECT_EQ(query("SELECT count(*) FROM kernel_results WHERE cycles > 0"), "2\n");
}

}  // namespace
}  // namespace warpsim::test
