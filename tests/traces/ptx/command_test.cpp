// Lowering as users meet it.
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

TEST(LowerCommand, ListsTheCodeForTheChosenGpu) {
  EXPECT_THAT(run_warpsim({"lower", "traces/examples/saxpy.ptx", "--gpu", "h100"}).out, HasSubstr("ULDC"));
  const Outcome volta = run_warpsim({"lower", "traces/examples/saxpy.ptx", "--kernel", "sax*"});
  EXPECT_THAT(volta.out, testing::AllOf(HasSubstr("FFMA"), HasSubstr("fma.rn.f32"), testing::Not(HasSubstr("ULDC"))));
}

TEST(LowerCommand, AnUnknownKernelIsRefusedWithTheNamesThereAre) {
  const Outcome outcome = run_warpsim({"lower", "traces/examples/saxpy.ptx", "--kernel", "daxpy"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("no kernel 'daxpy'; it has .*saxpy"));
}

TEST(Opcodes, TritonKernelsIssueAboutWhatTheCardDid) {
  const Scratch scratch;
  const std::string database = scratch.path("runs.db");
  for (const std::string name : {"tt_add", "tt_softmax"}) {
    const std::string workload = "traces/workloads/triton/" + name + ".toml";
    ASSERT_EQ(run_warpsim({"run", workload, "--gpu", "h100", "--quiet", "--db", database}).status, 0);
  }
  const auto check = [&](const std::string& limit) {
    return run_program({"tools/check-opcodes", "traces/workloads/triton/h100", "--db", database, "--max-error", limit});
  };
  const Outcome outcome = check("5");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(check("0").status, 1);
}

}  // namespace
}  // namespace warpsim::test
