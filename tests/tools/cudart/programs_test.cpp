// CUDA programs under `warpsim run`, as a user runs them.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "sim/cuda/nvcc.h"
#include "sim/cuda/toolkit.h"
#include "tests/support/program.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* kLike = "tests/tools/cudart/programs/like_a_card.cu";
constexpr const char* kUnlike = "tests/tools/cudart/programs/unlike_a_card.cu";

Words split(const std::string& text, char separator = '\n') {
  std::istringstream stream(text);
  Words parts;
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (cudart::find_tools("nvcc").empty() || !fs::exists(build_folder() + "/warpsim-cudart"))
      GTEST_SKIP() << "nvcc is not installed";
  }

  [[nodiscard]] Outcome run(const std::string& workload, const Words& rest = {}) const {
    Words words{"run", workload, "--gpu", "h100", "--quiet", "--db", scratch_.path("results.db")};
    words.insert(words.end(), rest.begin(), rest.end());
    return run_warpsim(words);
  }

  // The rows, without the header.
  [[nodiscard]] Words query(const std::string& sql) const {
    const Words lines = split(run_warpsim({"query", sql, "--format", "csv", "--db", scratch_.path("results.db")}).out);
    return lines.empty() ? lines : Words(lines.begin() + 1, lines.end());
  }

  [[nodiscard]] const Scratch& scratch() const { return scratch_; }

 private:
  Scratch scratch_;
};

TEST_F(Cuda, AWindowOrAPolicyKeepsATableInL2UntilItIsReset) {
  for (const auto& [how, kept] : {std::pair("plain", "0"), {"window", "1"}, {"policy", "1"}, {"window,reset", "0"}}) {
    const Outcome outcome = run("tests/tools/cudart/programs/cache_hints.cu", {"--set", "l2.size=1280KiB", "--", how});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(
        query("SELECT value < 4096 FROM counters WHERE run_id = :run AND launch = 2 AND name = 'dram.read_bytes'"),
        Words{kept})
        << how;
  }
}

TEST_F(Cuda, TheAssemblersCacheOptionTakesLoadsPastL1) {
  const std::string source = scratch().write("twice.cu",
                                             "__device__ float x[64]; __global__ void k() { x[0] = x[33 + "
                                             "static_cast<int>(x[32])]; }\nint main() { k<<<1, 1>>>(); }");
  for (const auto& [option, hits] : {std::pair("ca", "1"), {"cg", "0"}}) {
    ASSERT_EQ(run(source, {std::string("--nvcc-flag=-Xptxas=-dlcm=") + option}).status, 0);
    EXPECT_EQ(query("SELECT value > 0 FROM counters WHERE run_id = :run AND name = 'l1.global_load_hits'"), Words{hits})
        << option;
  }
}

TEST_F(Cuda, EveryScenarioPrintsWhatItDoesOnARealH100) {
  const std::string card = read_text(fs::path(kLike).replace_extension(".txt"));
  std::string simulated;
  for (const std::string& scenario : split(run(kLike).out)) {
    const Outcome outcome = run(kLike, {"--", scenario});
    EXPECT_EQ(outcome.status, scenario.starts_with("fault") ? 1 : 0) << scenario << ": " << outcome.err;
    simulated += "# " + scenario + "\n" + outcome.out;
  }
  // The card ran CUDA 13, which changed two of the codes for a bad launch.
  if (run_program({cudart::find_tools("nvcc").front(), "--version"}).out.find("release 12") != std::string::npos) {
    for (const auto& [older, newer] : {std::pair<std::string, std::string>{"InvalidConfiguration", "InvalidValue"},
                                       {"InvalidDeviceFunction", "InvalidResourceHandle"}}) {
      for (auto at = simulated.find(older); at != std::string::npos; at = simulated.find(older)) {
        simulated.replace(at, older.size(), newer);
      }
    }
  }
  EXPECT_EQ(simulated, card);
}

TEST_F(Cuda, AnUnsupportedCallNamesItself) {
  const Outcome outcome = run(kUnlike, {"--", "unsupported_call"});
  EXPECT_THAT(outcome.out, HasSubstr("cudaErrorNotSupported"));
  EXPECT_THAT(outcome.err, HasSubstr("cudaDestroyExternalMemory is not supported"));
}

TEST_F(Cuda, AProgramKeepsItsExitStatusAndItsLastLaunchStillRuns) {
  const Outcome outcome = run(kUnlike, {"--", "exit_status"});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "from the kernel\n");
}

TEST_F(Cuda, ACrashLosesNoResults) {
  EXPECT_THAT(run(kUnlike, {"--", "crash"}).err, HasSubstr("signal 6"));
  EXPECT_EQ(query("SELECT kernel FROM kernel_results WHERE cycles > 0"), Words{"count"});
}

TEST_F(Cuda, AFailedAssertionNamesItsLine) {
  const Outcome outcome = run(kUnlike, {"--", "assertion"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("cudaErrorAssert"));
  EXPECT_THAT(outcome.err, HasSubstr("unlike_a_card.cu:"));
}

TEST_F(Cuda, ADeadlockEndsTheProgramWithItsOutputSoFar) {
  const Outcome outcome = run(kUnlike, {"--", "deadlock"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "before\n");
}

TEST_F(Cuda, ARefusedLaunchFailsTheRunUnlessTheProgramGetsItsError) {
  for (const char* scenario :
       {"refused_unread", "refused_then_exit", "refused_overwritten", "refused_in_other_thread"}) {
    const Outcome outcome = run(kUnlike, {"--", scenario});
    EXPECT_EQ(outcome.status, 1) << scenario;
    EXPECT_THAT(outcome.err, HasSubstr("never read that error")) << scenario;
  }
  for (const char* scenario : {"refused_read", "refused_peeked", "refused_returned"}) {
    EXPECT_EQ(run(kUnlike, {"--", scenario}).status, 0) << scenario;
  }
  EXPECT_EQ(query("SELECT status, count FROM runs JOIN warnings USING (run_id) "
                  "WHERE warnings.message LIKE 'refused launch: kernel say %' ORDER BY run_id"),
            (Words{"failed,1", "failed,1", "failed,2", "failed,1", "ok,2", "ok,1", "ok,1"}));
}

TEST_F(Cuda, AnAllocationInAStreamIsOnTheGpuOfItsStreamOrPool) {
  EXPECT_EQ(run(kUnlike, {"--set", "host.gpus=2", "--", "pool_of_stream"}).out, "4096 on 1\n512 on 0\n");
}

TEST_F(Cuda, RegisteredPagesAreSharedWithWarpsimButNotWithAFork) {
  EXPECT_EQ(
      run(kUnlike, {"--", "registered_pages"}).out,
      "WEXITSTATUS(status) = 1\nvalues[last] = 1\nshared_mappings() = 1\nshared_mappings() = 0\nvalues[last] = 1\n");
}

TEST_F(Cuda, AKernelWritesARegisteredFileItselfUnlessThatIsReadOnly) {
  std::string contents(12288, 'a');
  const Outcome outcome = run_program({"env", "DATA=" + scratch().write("data", contents), warpsim_path(), "run",
                                       kUnlike, "-q", "--gpu=h100", "--db=:memory:", "--", "registered_file"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  contents[8192] = 'b';
  EXPECT_TRUE(scratch().read("data") == contents);
}

TEST_F(Cuda, CodeForHopperAloneWinsOverPlainCodeThatComesLater) {
  const std::string source = scratch().write("which.cu", R"(#include <cstdio>
__global__ void say() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  printf("90a");
#endif
}
int main() { say<<<1, 1>>>(); })");
  const Outcome outcome =
      run_program({"env", "WARPSIM_CACHE=" + scratch().path("cache"), warpsim_path(), "run", source, "-q", "--gpu=h100",
                   "--db=:memory:", "--nvcc-flag=-gencode=arch=compute_90a,code=[sm_90a,compute_90a]",
                   "--nvcc-flag=-gencode=arch=compute_90,code=[sm_90,compute_90]"});
  EXPECT_EQ(outcome.out, "90a") << outcome.err;
}

TEST_F(Cuda, ALargeCopyArrivesWholeOrFailsOnAnyNumberOfThreads) {
  for (const char* threads : {"1", "2"}) {
    const Outcome outcome = run(kUnlike, {"--threads", threads, "--", "large_copies"});
    EXPECT_THAT(outcome.out, testing::StartsWith("back == sent = 1\n"));
    EXPECT_THAT(outcome.out, HasSubstr("cudaErrorInvalidValue"));
    EXPECT_THAT(outcome.err, HasSubstr("memory that the program does not have"));
  }
}

TEST_F(Cuda, EachGpuHasItsOwnVariablesAndPeersCopy) {
  EXPECT_EQ(run(kUnlike, {"--set", "host.gpus=2", "--", "two_gpus"}).out, "gpus = 2\nfetch(second) = 4\n");
  EXPECT_EQ(query("SELECT device FROM kernel_results"), (Words{"0", "0", "1"}));
  EXPECT_EQ(query("SELECT bytes FROM copies WHERE kind = 'peer'"), Words{"4"});
}

TEST_F(Cuda, ProgramsThatShareAGpuHaveTheirOwnMemoryAndAreComparedWithRunningAlone) {
  const Outcome outcome =
      run(kUnlike, {"--with", std::string(kUnlike) + " own_memory", "--share", "mps", "--", "own_memory"});
  EXPECT_EQ(outcome.out, "fetch(value) = 6\nfetch(value) = 6\n") << outcome.err;
  EXPECT_EQ(query("SELECT clients, throughput > 1.5, fairness > 0.8 FROM sharing"), Words{"2,1,1"});
}

TEST_F(Cuda, WithPerThreadStreamsTheDefaultStreamWaitsForNoOther) {
  EXPECT_EQ(run(kUnlike, {"--", "default_streams"}).out, "from the kernel\nwaited\n");
  EXPECT_EQ(run(kUnlike, {"--nvcc-flag=--default-stream=per-thread", "--", "default_streams"}).out,
            "waited\nfrom the kernel\n");
}

TEST_F(Cuda, AProgramThatCannotRunIsToldTheFlagThatFixesIt) {
  const auto refusal = [&](const std::string& flag) {
    const Outcome outcome = run(kUnlike, {"--nvcc-flag=" + flag, "--", "assertion"});
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal("-gencode=arch=compute_80,code=sm_80"), HasSubstr("it needs nvdisasm"));
}

TEST_F(Cuda, AProgramThatNeedsAClosedLibraryIsRefusedByName) {
  const std::string source = scratch().write("main.c", "int main(void) { return 0; }");
  for (const auto& [library, name] : {std::pair{"libcudnn.so.9", "cuDNN"}, {"libcufft.so.12", "cuFFT"}}) {
    run_program({"cc", "-shared", source, std::string("-Wl,-soname,") + library, "-o", scratch().path("stub.so")});
    run_program({"cc", source, "-Wl,--no-as-needed", scratch().path("stub.so"), "-o", scratch().path("app")});
    EXPECT_THAT(run(scratch().path("app")).err, HasSubstr(name));
  }
}

TEST_F(Cuda, ASourceIsCompiledAgainOnlyWhenAHeaderChangesAndMayBeInSeveralFiles) {
  const std::string source = scratch().write("a b/main.cu", R"(#include <cstdio>
#include "number.h"
__device__ void elsewhere();
__global__ void here() { printf("%d ", NUMBER); elsewhere(); }
int main() { here<<<1, 1>>>(); })");
  const std::string other =
      scratch().write("other.cu", "#include <cstdio>\n__device__ void elsewhere() { printf(\"linked\"); }");
  const auto output = [&] {
    return run_program({"env", "WARPSIM_CACHE=" + scratch().path("cache"), warpsim_path(), "run", source, "-q", "--db",
                        scratch().path("results.db"), "--nvcc-flag=-rdc=true", "--nvcc-flag=" + other});
  };
  const auto built_at = [&] {
    return fs::last_write_time(fs::directory_iterator(scratch().path("cache/programs"))->path() / "bin/main");
  };
  scratch().write("a b/number.h", "#define NUMBER 1\n");
  const Outcome first = output();
  ASSERT_EQ(first.out, "1 linked") << first.err;
  const auto time = built_at();
  EXPECT_EQ(output().out, "1 linked");
  EXPECT_TRUE(built_at() == time);
  scratch().write("a b/number.h", "#define NUMBER 2\n");
  EXPECT_EQ(output().out, "2 linked");
}

TEST_F(Cuda, EverySymbolOfTheRealRuntimeResolves) {
  const auto symbols = [](const fs::path& library) {
    const Words names = split(run_program({"nm", "-D", "--defined-only", "--just-symbols", library}).out);
    return std::set(names.begin(), names.end());
  };
  const fs::path toolkit = canonical(cudart::find_tools("nvcc").front()).parent_path().parent_path();
  for (const char* folder : {"lib64", "lib"}) {
    for (const char* name : {"libcudart.so.12", "libcudart.so.13"}) {
      if (!exists(toolkit / folder / name)) continue;
      // What both versions have alike is in a library that they link, where it serves for any version.
      const auto ours = symbols(fs::path(build_folder()) / "warpsim-cudart" / name);
      const auto common = symbols(fs::path(build_folder()) / "warpsim-cudart/libwarpsim-cuda.so");
      for (const std::string& symbol : symbols(toolkit / folder / name)) {
        EXPECT_TRUE(symbol.starts_with("libcudart") || ours.contains(symbol) ||
                    common.contains(symbol.substr(0, symbol.find('@'))))
            << symbol;
      }
      return;
    }
  }
  GTEST_SKIP() << "the toolkit has no shared runtime beside nvcc";
}

TEST(NotCuda, ASourceWithoutNvccIsRefused) {
  const Scratch scratch;
  const Outcome outcome =
      run_program({"env", "WARPSIM_NVCC=/none", warpsim_path(), "run", fs::absolute(kUnlike)}, scratch.path());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("needs nvcc"));
}

class EachProgram : public Cuda, public testing::WithParamInterface<std::string> {};
class ReferenceWorkload : public EachProgram {};
class Overlap : public EachProgram {};

Words programs_in(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".cu") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

// The profile has a header, a row of units, and a row for each launch.
std::size_t launches_on_the_card(const std::string& program) {
  return split(read_text("traces/workloads/h100-warm/" + program + ".csv")).size() - 2;
}

TEST(ReferenceWorkloads, Are33WithARowForEachOf91Launches) {
  std::size_t launches = 0;
  for (const std::string& program : programs_in("traces/workloads")) launches += launches_on_the_card(program);
  EXPECT_EQ(programs_in("traces/workloads").size(), 33);
  EXPECT_EQ(launches, 91);
}

TEST_P(ReferenceWorkload, PrintsItsExpectedOutputTimedAndFunctionalAndLeavesARowForEachLaunch) {
  const std::string expected = read_text("traces/workloads/expected/" + GetParam() + ".txt");
  for (const Words& mode : {Words{}, Words{"--functional"}}) {
    const Outcome outcome = run("traces/workloads/" + GetParam() + ".cu", mode);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, expected);
  }
  EXPECT_EQ(query("SELECT launch FROM kernel_results WHERE cycles > 0").size(), launches_on_the_card(GetParam()));
}

TEST_P(Overlap, IsWithin15PercentOfARealH100) {
  const Outcome outcome = run("traces/workloads/overlap/" + GetParam() + ".cu");
  const Words lines = split(outcome.out);
  ASSERT_EQ(lines.size(), 2) << outcome.err;
  const std::string card = read_text("traces/workloads/overlap/h100.csv");
  for (const std::string& line : lines) {
    const Words words = split(line, ' ');
    const std::string key = "\n" + GetParam() + "," + words.at(0) + ",";
    ASSERT_THAT(card, HasSubstr(key));
    EXPECT_NEAR(std::stod(words.at(1)) / std::stod(card.substr(card.find(key) + key.size())), 1, 0.15) << line;
  }
}

std::string own_name(const testing::TestParamInfo<std::string>& info) { return info.param; }
INSTANTIATE_TEST_SUITE_P(Cuda, ReferenceWorkload, testing::ValuesIn(programs_in("traces/workloads")), own_name);
INSTANTIATE_TEST_SUITE_P(Cuda, Overlap, testing::ValuesIn(programs_in("traces/workloads/overlap")), own_name);

}  // namespace
}  // namespace warpsim::test
