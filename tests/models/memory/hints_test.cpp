// What instructions and launches ask of the caches.
#include <gtest/gtest.h>

#include "tests/support/rig.h"

namespace warpsim::test {
namespace {

std::string sweep(const std::string& hint, const std::string& base, unsigned kib) {
  return repeated(kib * 8, "ld.global" + hint + ".f32 %f1, [%f1 + " + base + " + 4 * lane + 128 * iteration]");
}

// Of a table of 8 KiB that is read again after a stream has gone through a cache of 16.
std::uint64_t hits_after_a_stream(const std::string& level, const std::string& table_hint,
                                  const std::string& stream_hint, const std::string& shape = "") {
  const Rig rig("v100", {"l1.size=16 KiB", "l1.replacement=lru", "l2.size=16 KiB", "l2.slices=1", "dram.channels=1"});
  const std::string past_l1 = level == "l2" ? ".cg" : "";
  const std::string table = sweep(past_l1 + table_hint, "1 MiB", 8);
  const Counters counters = rig.run(shape, table + sweep(past_l1 + stream_hint, "2 MiB", 64) + table).counters;
  return counters.named(level == "l2" ? "l2.read_hits" : "l1.global_load_hits") / 4;
}

TEST(Hints, AStreamPushesATableOutOfL1UnlessEitherIsHinted) {
  EXPECT_EQ(hits_after_a_stream("l1", "", ""), 0U);
  EXPECT_EQ(hits_after_a_stream("l1", ".L1::evict_last", ""), 64U);
  for (const char* hint : {".cg", ".cs", ".L1::no_allocate", ".L1::evict_first"}) {
    EXPECT_EQ(hits_after_a_stream("l1", "", hint), 64U) << hint;
  }
}

TEST(Hints, AStreamPushesATableOutOfL2UnlessEitherIsHinted) {
  EXPECT_EQ(hits_after_a_stream("l2", "", ""), 0U);
  EXPECT_EQ(hits_after_a_stream("l2", ".L2::evict_last", ""), 64U);
  EXPECT_EQ(hits_after_a_stream("l2", "", ".L2::evict_first"), 64U);
}

TEST(Hints, AWindowKeepsItsShareOfItsRangeIfSomeOfL2IsSetAside) {
  const auto kept = [](const std::string& settings) {
    return static_cast<double>(hits_after_a_stream("l2", "", "", "window=1 MiB " + settings));
  };
  EXPECT_EQ(kept("window_bytes=8 KiB set_aside=12 KiB"), 64);
  EXPECT_EQ(kept("window_bytes=8 KiB"), 0);
  EXPECT_EQ(kept("window_bytes=2 KiB set_aside=12 KiB"), 16);
  EXPECT_EQ(kept("window_bytes=8 KiB set_aside=4 KiB"), 32);
  EXPECT_NEAR(kept("window_bytes=8 KiB set_aside=12 KiB window_percent=50"), 32, 8);
}

TEST(Hints, APrefetchBringsItsLineAsFarAsItSays) {
  const auto chase = [](const std::string& prefetch) {
    return Rig().per_turn("block=1",
                          prefetch + " [128 * iteration + 4 KiB]\nld.global.u32 %r1, [%r1 + 128 * iteration]");
  };
  EXPECT_NEAR(chase("prefetch.global.L2"), 193, 5);
  EXPECT_NEAR(chase("prefetch.global.L1"), 28, 5);
}

TEST(Hints, ALaunchLastsUntilItsPrefetchesHaveArrived) {
  for (const std::string level : {"L1", "L2"}) {
    const LaunchResult result =
        Rig().run("grid=80 block=512", repeated(8, "prefetch.global." + level + " [64 * thread + 4 MiB * iteration]"));
    EXPECT_LT(static_cast<double>(result.counters.named("dram.read_bytes")) / result.time_ns, 900) << level;
  }
}

TEST(Hints, NewKeptLinesDisplaceOldOnes) {
  const Rig rig("v100", {"l2.size=16 KiB", "l2.slices=1", "dram.channels=1"});
  const std::string old_table = sweep(".cg.L2::evict_last", "4 MiB", 16),
                    table = sweep(".cg.L2::evict_last", "1 MiB", 2);
  const auto hits = [&](const std::string& body) { return rig.run("", body).counters.named("l2.read_hits") / 4; };
  const std::string before = old_table + table + table + sweep(".cg", "2 MiB", 64);
  EXPECT_GT(hits(before + table), hits(before) + 8);
}

TEST(LoadStoreUnit, ASharedAccessWaitsBehindGlobalOnesThatL1CannotTake) {
  const auto wait = [](const std::string& miss_queue) {
    const std::string body = "ld.global.f32 _, [128 * lane]\nld.shared.f32 %f1, [0]\nadd.f32 %f1, %f1, %f1";
    return Rig("v100", {"l1.miss_queue=" + miss_queue})
        .run("shared=128", body)
        .counters.named("stall.short_scoreboard");
  };
  EXPECT_LT(wait("32"), 60U);
  EXPECT_GT(wait("31"), 375U);
}

}  // namespace
}  // namespace warpsim::test
