// A program's clocks, a GPU that works beside its host, launches from kernels, and the runtime's rarer calls.
#include <gmock/gmock.h>

#include <filesystem>

#include "sim/cuda/toolkit.h"
#include "tests/support/program.h"

namespace warpsim::test {
namespace {

class Scenarios : public testing::Test {
 protected:
  using Strings = std::vector<std::string>;

  void SetUp() override {
    if (cudart::find_tools("nvcc").empty() || !std::filesystem::exists(build_folder() + "/warpsim-cudart"))
      GTEST_SKIP() << "nvcc is not installed";
  }

  [[nodiscard]] Outcome play(const std::string& program, const std::string& scenario, const Strings& options = {},
                             const std::string& variable = "NOTHING=") const {
    Strings words{
        "env",        variable,  warpsim_path(),      "run",  "tests/tools/cudart/programs/" + program + ".cu",
        "--gpu=h100", "--quiet", "--max-seconds=100", "--db", scratch_.path("results.db")};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", scenario});
    return run_program(words);
  }

  void expect_to_pass(const std::string& program, const Strings& scenarios, const Strings& options = {}) const {
    for (const std::string& scenario : scenarios) {
      const Outcome outcome = play(program, scenario, options);
      EXPECT_EQ(outcome.status, 0) << scenario << ": " << outcome.out << outcome.err;
    }
  }

  [[nodiscard]] std::string rows(const std::string& sql) const {
    const std::string table = run_warpsim({"query", sql, "--format", "csv", "--db", scratch_.path("results.db")}).out;
    return table.substr(table.find('\n') + 1);
  }

 private:
  Scratch scratch_;
};

TEST_F(Scenarios, ClocksShowTheProgramsOwnTimeAndSimulatedWaits) {
  expect_to_pass("beside_the_host",
                 {"clocks_show_simulated_waits", "clocks_leave_out_the_simulator", "host_work_overlaps_a_kernel",
                  "events_see_host_work", "timed_waits_last_as_long_as_asked"});
}

TEST_F(Scenarios, EventsDoNotSeeWorkThatIsShorterThanTheKeySays) {
  const Outcome outcome = play("beside_the_host", "events_see_host_work", {"--set", "host.noticed_work_ns=1000000000"});
  EXPECT_THAT(outcome.out, testing::HasSubstr(">= 19.9f"));
}

TEST_F(Scenarios, AChildStartsTheConfiguredTimeAfterItsParent) {
  for (const std::string delay : {"3000", "90000"}) {
    ASSERT_EQ(play("child_launches", "recursion", {"--nvcc-flag=-rdc=true", "--set", "stream.child_launch_ns=" + delay})
                  .status,
              0);
    const std::string gap =
        rows("SELECT min(start_ns) FILTER (WHERE launch > 0) - min(end_ns) FROM kernel_results WHERE run_id = :run");
    EXPECT_NEAR(std::stod(gap), std::stod(delay), 100);
  }
}

TEST_F(Scenarios, TheGpuWorksWhileTheHostMakesNoCall) {
  for (const Strings& mode : {Strings{}, Strings{"--functional"}}) {
    expect_to_pass("beside_the_host",
                   {"flags_pass_both_ways", "flags_on_a_registered_stack", "flags_from_a_second_thread",
                    "flags_after_further_calls", "flags_set_by_a_callback"},
                   mode);
  }
}

TEST_F(Scenarios, AKernelThatTheHostNeverReleasesIsADeadlock) {
  for (const char* mode : {"--threads=1", "--functional"}) {
    const Outcome outcome = play("beside_the_host", "never_released", {mode, "--set", "host.stall_seconds=1"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::HasSubstr("an endless spin"));
  }
}

TEST_F(Scenarios, ResultsAndEventTimesDoNotDependOnHowLongTheHostTakes) {
  const auto results = [&](const char* pause) {
    const std::string printed = play("beside_the_host", "repeatable", {}, pause).out;
    return printed + rows("SELECT cycles, start_ns FROM kernel_results WHERE run_id = :run");
  };
  const std::string at_once = results("PAUSE=0");
  EXPECT_EQ(std::ranges::count(at_once, '\n'), 6) << at_once;
  EXPECT_EQ(results("PAUSE=300"), at_once);
}

TEST_F(Scenarios, KernelsLaunchKernelsInTheOrderOfTheirStreams) {
  for (const Strings& mode : {Strings{"--nvcc-flag=-rdc=true", "--functional"}, Strings{"--nvcc-flag=-rdc=true"}}) {
    EXPECT_EQ(play("child_launches", "order", mode).out, "fetch(number) = 123456\nfetch(number + 1) = 123\n");
    const Outcome refused = play("child_launches", "refused", mode);
    EXPECT_EQ(refused.out, "cudaSuccess, cudaErrorInvalidConfiguration, fetch(leaves) = 1024\n");
    EXPECT_THAT(refused.err, testing::HasSubstr("kernel tree cannot be launched"));
    EXPECT_EQ(play("child_launches", "recursion", mode).out, "fetch(leaves) = 16\n");
  }
  EXPECT_EQ(rows("SELECT count(*) FROM kernel_results WHERE run_id = :run AND cycles > 0"), "15\n");
}

TEST_F(Scenarios, PoolsStreamsAndGraphsDoWhatIsDocumented) {
  expect_to_pass("runtime_calls", {"pools", "stream_attributes", "graph_queries", "child_and_event_nodes",
                                   "allocation_during_capture", "reset_clears_everything"});
}

TEST_F(Scenarios, ProcessesShareMemoryAndEvents) { expect_to_pass("runtime_calls", {"shared_between_processes"}); }

TEST_F(Scenarios, AfterAFaultCallbacksAreToldAndHostFunctionsAreNotCalled) {
  EXPECT_EQ(play("runtime_calls", "fault_reaches_callbacks").out, "status: cudaErrorIllegalAddress\n");
}

TEST_F(Scenarios, ABlockingLaunchGivesItsOwnFault) {
  EXPECT_EQ(play("runtime_calls", "fault_at_launch").out, "cudaGetLastError(): cudaSuccess\n");
  EXPECT_EQ(play("runtime_calls", "fault_at_launch", {}, "CUDA_LAUNCH_BLOCKING=1").out,
            "cudaGetLastError(): cudaErrorIllegalAddress\n");
}

TEST_F(Scenarios, TheListOfVisibleDevicesEndsAtItsFirstBadEntry) {
  for (const auto& [list, printed] : {std::pair<std::string, std::string>{"1,0", "cudaSuccess count = 2\n"},
                                      {"1,2,0", "cudaSuccess count = 1\n"},
                                      {"-1", "cudaErrorNoDevice count = 0\n"},
                                      {"", "cudaErrorNoDevice count = 0\n"}}) {
    const Outcome outcome =
        play("runtime_calls", "two_visible", {"--set", "host.gpus=2"}, "CUDA_VISIBLE_DEVICES=" + list);
    EXPECT_EQ(outcome.out, printed);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_F(Scenarios, AFaultSticksToItsOwnGpu) {
  EXPECT_EQ(play("runtime_calls", "two_with_a_fault_on_one", {"--set", "host.gpus=2"}).out,
            "fetch(number) = 7\ncudaDeviceSynchronize(): cudaErrorIllegalAddress\n");
}

TEST_F(Scenarios, AKernelReachesAPeersMemoryOnlyWhileThatIsEnabled) {
  const Outcome outcome = play("runtime_calls", "two_as_peers", {"--set", "host.gpus=2"});
  EXPECT_EQ(outcome.out, "fetch(number) = 7\ncudaDeviceSynchronize(): cudaErrorIllegalAddress\n");
  EXPECT_THAT(outcome.err, testing::HasSubstr("cudaDeviceEnablePeerAccess"));
}

TEST_F(Scenarios, PtxForAnOlderGpuKeepsItsVersionAndItsSharedVariables) {
  expect_to_pass("runtime_calls", {"older_ptx"}, {"--nvcc-flag=-rdc=true", "--nvcc-flag=-arch=sm_80"});
}

}  // namespace
}  // namespace warpsim::test
