// The options of `run` that show more of the memory system.
#include <gmock/gmock.h>

#include "tests/support/program.h"
#include "tests/support/results.h"

namespace warpsim::test {
namespace {

constexpr std::string_view kReadAndWrite =
    "kernel k { ld.global.f32 %f1, [4096]; st.global.v4.f32 [%f1 + 8192 + 16 * (lane % 2)], {%f0..%f3} }";

TEST(DramTrace, HasALineForEachSectorAndReplacesOnlyItsOwnKind) {
  const Scratch scratch;
  scratch.write("k.wtrace", kReadAndWrite);
  const auto run = [&](const std::string& file) {
    return run_warpsim(
               {"run", "k.wtrace", "--set", "tlb.ideal=true", "--set", "l2.bypass=always", "--dram-trace", file},
               scratch.path())
        .status;
  };
  for (int turn = 0; turn < 2; ++turn) ASSERT_EQ(run("dram.txt"), 0);
  EXPECT_EQ(scratch.read("dram.txt"), "LD 0x0000000000001000\nLD 0x0000000000001020\nST 0x0000000000002000\n");
  EXPECT_EQ(run("k.wtrace"), 2);
  EXPECT_EQ(scratch.read("k.wtrace"), kReadAndWrite);
  EXPECT_EQ(run_warpsim({"run", "k.wtrace", "--set", "host.gpus=2", "--dram-trace", "two.txt"}, scratch.path()).status,
            2);
}

TEST(ByUnit, StoresEachUnitsCountersOnlyWhenAsked) {
  const Scratch scratch;
  scratch.write("k.wtrace", kReadAndWrite);
  ASSERT_EQ(run_warpsim({"run", "k.wtrace"}, scratch.path()).status, 0);
  ASSERT_EQ(run_warpsim({"run", "k.wtrace", "--by-unit"}, scratch.path()).status, 0);
  EXPECT_EQ(rows_of(scratch.path("warpsim.db"),
                    "SELECT run_id, unit, number, value FROM unit_counters WHERE name = 'warp_instructions'"),
            "2,sm,0,2");
  EXPECT_THAT(run_warpsim({"query", "units"}, scratch.path()).out, testing::HasSubstr("dram.reads"));
}

}  // namespace
}  // namespace warpsim::test
