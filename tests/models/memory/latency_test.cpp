// Pointer chases through each level of the hierarchy.
#include <gtest/gtest.h>

#include "tests/support/rig.h"

namespace warpsim::test {
namespace {

double chase(const Rig& rig, const std::string& offset, unsigned turns = 100, const std::string& hint = "") {
  return rig.per_turn("block=1", "ld.global" + hint + ".u64 %rd1, [%rd1 + " + offset + "]", turns);
}

std::array<double, 4> latencies(const Rig& rig) {
  return {chase(rig, "0"), chase(rig, "0", 100, ".cg"), chase(rig, "1152 * iteration"),
          chase(rig, "32 MiB * iteration")};
}

void expect_latencies(const Rig& rig, const std::array<double, 4>& expected) {
  const std::array<double, 4> measured = latencies(rig);
  for (std::size_t level = 0; level < measured.size(); ++level)
    EXPECT_NEAR(measured[level], expected[level], 1) << level;
}

TEST(Multicast, AnSmDoesNotShareAReplyWithItself) {
  const Rig rig("v100", {"crossbar.multicast_readers=4"});
  const std::string body = repeated(100, "ld.global.cg.f32 _, [4 * lane]");
  EXPECT_EQ(rig.run("block=32", body).counters.named("crossbar.multicast_sectors"), 0U);
  EXPECT_GT(rig.run("grid=80 block=32", body).counters.named("crossbar.multicast_sectors"), 0U);
}

TEST(Latency, AShorterOneNeverSlowsWalksWhoseTableIsInL2) {
  const auto cycles = [](const std::string& setting) {
    return Rig("v100", {setting})
        .run("block=1", repeated(1500, "ld.global.cg.u64 %rd1, [%rd1 + (iteration % 300) * (32 MiB + 128)]"))
        .cycles;
  };
  EXPECT_LE(cycles("dram.latency=250"), cycles("dram.latency=375"));
  EXPECT_LE(cycles("tlb.miss_latency=740"), cycles("tlb.miss_latency=760"));
  EXPECT_LE(cycles("tlb.miss_latency=560"), cycles("tlb.miss_latency=580") * 101 / 100);
}

TEST(Latency, TheV100Reads28And193And375And1029) { expect_latencies(Rig(), {28, 193, 375, 1029}); }

TEST(Latency, EachKeyMovesItsLevelAndThoseBeyond) {
  expect_latencies(Rig("v100", {"l1.latency=40"}), {40, 205, 387, 1053});
  expect_latencies(Rig("v100", {"l2.latency=300"}), {28, 300, 482, 1243});
  expect_latencies(Rig("v100", {"dram.latency=500"}), {28, 193, 500, 1279});
  expect_latencies(Rig("v100", {"tlb.miss_latency=2000"}), {28, 193, 375, 2000});
}

TEST(Latency, LevelsMayBeEqual) {
  expect_latencies(Rig("v100", {"l1.latency=3", "l2.latency=3", "dram.latency=100", "tlb.miss_latency=100"}),
                   {4, 4, 100, 100});
}

TEST(Latency, QueueingAddsToItUnderLoad) {
  const std::string load = "ld.global.v4.f32 {%f0..%f3}, [%f0 + 16 * thread + 4 MiB * (iteration % 8)]";
  EXPECT_GT(Rig().per_turn("grid=160 block=1024", load, 8), 4 * 375);
}

TEST(Latency, TheA100sDramIsAbout404Nanoseconds) {
  EXPECT_NEAR(chase(Rig("a100"), "1152 * iteration", 1000) / 1.41, 404, 40);
}

TEST(Latency, TheH100ReadsWhatTheCardDoes) {
  const Rig rig("h100");
  EXPECT_NEAR(chase(rig, "0"), 32, 1);
  EXPECT_NEAR(chase(rig, "0", 100, ".cg"), 278, 2);
  EXPECT_NEAR(chase(rig, "8448 * iteration", 1500), 686, 14);
}

TEST(Tlb, ASweepOverFootprintShowsBothSteps) {
  const Rig rig;
  // One line a page stays in L2, so what is added to 193 cycles is translation.
  const auto over = [&](unsigned pages, const std::string& stride) {
    return chase(rig, "(iteration % " + std::to_string(pages) + ") * " + stride, 2 * pages, ".cg") - 193;
  };
  EXPECT_NEAR(over(16, "2 MiB"), 0, 1);
  EXPECT_NEAR(over(17, "2 MiB"), 10, 1);
  EXPECT_NEAR(over(256, "32 MiB"), 10, 1);
  EXPECT_NEAR(over(257, "32 MiB"), 1029 - 375 - (375 - 193), 1);  // the page table stays in L2 too
}

TEST(Tlb, L1IsVirtuallyIndexedSoAHitNeedsNoTranslation) {
  EXPECT_NEAR(chase(Rig(), "(iteration % 300) * (32 MiB + 128)", 300), 28, 1);
}

TEST(IdealSwitches, EachRemovesItsLevelsMisses) {
  EXPECT_NEAR(chase(Rig("v100", {"l1.ideal=true"}), "32 MiB * iteration"), 28, 1);
  EXPECT_NEAR(chase(Rig("v100", {"l2.ideal=true"}), "1152 * iteration"), 193, 1);
  EXPECT_NEAR(chase(Rig("v100", {"tlb.ideal=true"}), "32 MiB * iteration"), 375, 1);
}

}  // namespace
}  // namespace warpsim::test
