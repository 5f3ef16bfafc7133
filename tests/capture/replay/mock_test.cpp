// The capturing side, driven by a mock of CUPTI's callbacks, and the replay of what it writes.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/machine_code.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

namespace warpsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class MockCard : public testing::Test {
 protected:
  void SetUp() override {
    const MachineCode finds_nvdisasm;
    if (!fs::exists(mock_) || !MachineCode::is_possible()) GTEST_SKIP() << "needs CUPTI's headers and nvdisasm";
  }

  Outcome capture(const std::string& change, std::vector<std::string> options = {}) {
    const MachineCode finds_nvdisasm;
    options.insert(options.begin(), {"capture", "-o", file_});
    options.insert(options.end(), {"--", mock_, change});
    return run_warpsim(options);
  }

  Outcome replay(const std::string& tolerance = "0.05") {
    return run_warpsim(
        {"run", file_, "--gpu", "a100", "--db", database_, "--set", "exec.capture_tolerance=" + tolerance});
  }

  std::string launches() { return rows_of(database_, "SELECT count(*) FROM kernel_results"); }

  Scratch scratch_;
  std::string mock_ = build_folder() + "/tests/capture_mock";
  std::string file_ = scratch_.path("mock.wcap"), database_ = scratch_.path("results.db");
};

TEST_F(MockCard, ReplaysWithNoToolkit) {
  ASSERT_EQ(capture("").status, 0);
  const Outcome outcome = replay("0");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(launches(), "3");
}

TEST_F(MockCard, WritesForItsOwnerAlone) {
  capture("");
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(MockCard, StoresEqualPagesOnceAndUnusedMemoryNever) {
  capture("");
  EXPECT_THAT(run_warpsim({"info", file_}).out, HasSubstr("0.5 MiB stored as 1 distinct page"));
}

TEST_F(MockCard, FollowsTheHostsWritesAndFrees) {
  for (const char* change : {"host_write", "free"}) {
    capture(change);
    EXPECT_EQ(replay("0").status, 0) << change;
  }
}

TEST_F(MockCard, NamesTheFirstLaunchThatDiffers) {
  capture("wrong");
  const Outcome outcome = replay();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("launch 1 (saxpy) is the first"));
  EXPECT_EQ(replay("1").status, 0);
}

TEST_F(MockCard, AllowsRoundingUnlessToldNotTo) {
  capture("rounded");
  EXPECT_EQ(replay().status, 0);
  EXPECT_EQ(replay("0").status, 1);
}

TEST_F(MockCard, RefusesByNameAndKeepsTheLaunchesBefore) {
  for (const auto& [change, name] : {std::pair{"ipc", "IPC"}, {"nccl", "NCCL"}, {"second_gpu", "several GPUs"}}) {
    const Outcome captured = capture(change), replayed = replay();
    EXPECT_EQ(captured.status, 2);
    EXPECT_THAT(captured.err, HasSubstr(name));
    EXPECT_EQ(replayed.status, 2);
    EXPECT_THAT(replayed.err, testing::AllOf(HasSubstr(name), HasSubstr("before launch 1")));
  }
}

TEST_F(MockCard, KeepsFinishedLaunchesWhenKilled) {
  EXPECT_NE(capture("killed").status, 0);
  EXPECT_THAT(replay().err, HasSubstr("cut short"));
  EXPECT_EQ(launches(), "1");
}

TEST_F(MockCard, StartsFromTheMemoryOfTheChosenLaunch) {
  capture("", {"--launches", "0,2"});
  EXPECT_EQ(replay("0").status, 0);
  EXPECT_EQ(launches(), "2");
}

TEST_F(MockCard, LeavesAnEarlierCaptureIfNothingIsChosen) {
  capture("");
  const std::string before = scratch_.read("mock.wcap");
  EXPECT_THAT(capture("", {"--kernel", "other*"}).err, HasSubstr("nothing was captured"));
  EXPECT_EQ(scratch_.read("mock.wcap"), before);
}

TEST_F(MockCard, ReplacesNoOtherFile) {
  scratch_.write("mock.wcap", "notes");
  EXPECT_THAT(capture("").err, HasSubstr("is not a capture"));
  EXPECT_EQ(scratch_.read("mock.wcap"), "notes");
}

}  // namespace
}  // namespace warpsim::test
