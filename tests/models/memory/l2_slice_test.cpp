// A slice of L2 alone. The test is its crossbar and its DRAM channel.
#include "models/memory/l2/l2_slice.h"

#include <gtest/gtest.h>

#include "tests/models/memory/component_rig.h"

namespace warpsim::test {
namespace {

struct LoneSlice : ComponentRig {
  explicit LoneSlice(std::vector<std::string> settings = {}) : ComponentRig(std::move(settings)) {}

  void send(Cycle cycle, Address line, RequestKind kind = RequestKind::read, SectorMask sectors = 1) {
    wires.gpcs[0].to_slice[0].push(cycle, &request(line, kind, sectors));
  }
  void answer(Cycle cycle) { wires.slices[0].dram_replies.push(cycle, to_dram.pop()); }
  void run(Cycle end) {
    slice.receive(end);
    slice.run(end, 0);
  }

  L2Slice slice{config, map, wires, 0};
  RequestQueue &replies = wires.gpcs[0].from_slice[0], &to_dram = wires.to_dram[0];
};

TEST(SliceAlone, ReadsOfOneLineShareAMissAndAreAnsweredWhenItsDataComes) {
  LoneSlice l2;
  l2.send(10, 128);
  l2.send(20, 128, RequestKind::read, 0b10);
  l2.run(100);
  ASSERT_EQ(lines_on(l2.to_dram), Addresses{128});
  EXPECT_TRUE(l2.replies.empty());
  l2.answer(150);
  l2.send(170, 128);
  l2.run(200);
  EXPECT_EQ(cycles_on(l2.replies), (Cycles{150, 150, 170}));
  EXPECT_EQ(l2.count("l2.miss_latency.cycles"), 140U);
}

TEST(SliceAlone, RequestsThatArriveTogetherQueueForItsPort) {
  LoneSlice l2({"l2.ideal=true", "l2.read_bytes_per_cycle=32"});
  for (const Address line : {0, 128, 256}) l2.send(10, line, RequestKind::read, 0b1111);
  l2.run(100);
  EXPECT_EQ(cycles_on(l2.replies), (Cycles{10, 14, 18}));
  EXPECT_EQ(l2.count("l2.queue_cycles"), 4U + 8);
}

TEST(SliceAlone, WithAFullMissQueueItStallsUntilDramAnswers) {
  LoneSlice l2({"l2.miss_queue=2"});
  for (const Address line : {0, 128, 256}) l2.send(10, line);
  l2.run(100);
  EXPECT_EQ(lines_on(l2.to_dram), (Addresses{0, 128}));
  l2.answer(150);
  l2.run(200);
  EXPECT_EQ(lines_on(l2.to_dram), (Addresses{128, 256}));
  EXPECT_EQ(cycles_on(l2.to_dram).back(), 150U);
}

TEST(SliceAlone, AWriteReachesDramOnlyWhenItsLineIsEvicted) {
  LoneSlice l2;
  for (Address line = 0; line < 256; ++line) l2.send(0, 64 * line, RequestKind::write);
  l2.run(1);
  l2.slice.run(1000, 0);
  EXPECT_TRUE(l2.to_dram.empty());
  l2.send(1000, 64 * 256, RequestKind::write);
  l2.run(1001);
  ASSERT_EQ(l2.to_dram.events().size(), 1U);
  EXPECT_EQ(l2.to_dram.pop()->kind, RequestKind::write);
  EXPECT_EQ(l2.count("l2.evictions"), 1U);
}

TEST(SliceAlone, TurnedOffItPassesEveryReadAndWriteOn) {
  LoneSlice l2({"l2.bypass=always"});
  l2.send(0, 128, RequestKind::write);
  for (const Cycle cycle : {10, 20}) l2.send(cycle, 128);
  l2.run(100);
  EXPECT_EQ(lines_on(l2.to_dram), (Addresses{128, 128, 128}));
}

TEST(SliceAlone, WritesToOneSectorAreSlowerThanWritesToTwo) {
  const auto last_reply = [](Address other) {
    LoneSlice l2;
    for (Address turn = 0; turn < 11; ++turn) l2.send(0, turn % 2 * other, RequestKind::write);
    l2.run(100);
    return cycles_on(l2.replies).back();
  };
  EXPECT_EQ(last_reply(128), 10U);
  EXPECT_EQ(last_reply(0), 1 + 9 * 4U);
}

TEST(SliceAlone, APrefetchEndsWhenItsDataIsThereAndThatStays) {
  LoneSlice l2;
  l2.send(10, 128, RequestKind::prefetch);
  l2.run(100);
  l2.answer(150);
  l2.send(170, 128);
  l2.run(200);
  EXPECT_EQ(cycles_on(l2.replies), (Cycles{150, 170}));
}

}  // namespace
}  // namespace warpsim::test
