// Hopper's copies and barriers in Accel-Sim traces: they move data, and warps wait for them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/traces/timed.h"
#include "tests/support/scratch.h"
#include "tests/traces/formats/issued.h"
#include "traces/formats/trace_file.h"

namespace warpsim::hopper {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Lines = std::vector<std::string>;  // of a warp, each from its mask on
using Warps = std::vector<Lines>;        // of a block

constexpr unsigned kFull = 0x400, kEmpty = 0x408, kRankOne = 1 << 24;
constexpr Cycle kNap = 15'000;  // a little less than `nap` takes

std::string plain(std::string_view opcode, unsigned first = 0, unsigned second = 0) {
  return fmt::format("ffffffff 0 {} 0 0 {} {} NoVal", opcode, first, second);
}
std::string nap() { return plain("NANOSLEEP", 10'000); }
std::string sync_block() { return plain("BAR.SYNC.DEFER_BLOCKING"); }

std::string init(unsigned address, std::uint64_t count) {
  const std::uint64_t left = (1 << 20) - count;
  return fmt::format("ffffffff 1 UR63 SYNCS.EXCH.64 2 R255 UR4 8 1 {:#x} 0 0 0 Val 1 00000000 1 00000000 1 {:016x}",
                     address, left << 43 | left << 1);
}
std::string arrive(std::string_view form, unsigned address, unsigned value = 0, LaneMask mask = 1) {
  return fmt::format("{:08x} 1 R255 SYNCS.ARRIVE.TRANS64{} 2 R255 R3 4 1 {:#x} 0 0 0 Val 1 0 1 0 1 {:08x}", mask, form,
                     address, value);
}
std::string wait(unsigned address, unsigned parity) {
  return fmt::format("ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R255 R4 4 1 {:#x} 0 0 0 Val 1 0 1 {:08x}", address,
                     parity << 31);
}
// 1 KiB, as four rows that lie 4 KiB apart.
std::string tile(std::string_view opcode, unsigned mbarrier, Address start = 0x100000, std::string_view blocks = "0") {
  return fmt::format("ffffffff 0 {} 0 128 {:#x} {} 1024 0 4 {:#x} 8 128 3968 128 3968 128 3968 128 0 0 NoVal", opcode,
                     mbarrier, blocks, start);
}

// Each different line gets an address of its own, so a line that is repeated is a loop. Clusters lie along x.
std::string kernel_text(const std::vector<Warps>& blocks, unsigned cluster, bool raw) {
  std::string text = fmt::format(
      "-grid dim = ({},1,1)\n-block dim = ({},1,1)\n-shmem = 4096\n-binary version = 90\n"
      "-shmem base_addr = 0x7f0000000000\n-accelsim tracer version = 6\n",
      blocks.size(), 32 * blocks[0].size());
  std::map<std::string, std::size_t> places;
  for (unsigned block = 0; block < blocks.size(); ++block) {
    const unsigned id = block / cluster, rank = block % cluster;
    if (!raw) {
      text += fmt::format(
          "#BEGIN_TB\nthread block = {},0,0\ncluster id = {},0,0\ncluster cta = {},0,0\ncluster rank = {}\n", block, id,
          rank, rank);
    }
    for (unsigned warp = 0; warp < blocks[block].size(); ++warp) {
      Lines lines = blocks[block][warp];
      lines.push_back(plain("EXIT"));
      if (!raw) text += fmt::format("warp = {}\ninsts = {}\n", warp, lines.size());
      for (const std::string& line : lines) {
        if (raw) text += fmt::format("{} 0 0 {} {} 0 0 {} 0 0 {} ", block, warp, id, rank, rank);
        text += fmt::format("{:04x} {}\n", 16 * places.try_emplace(line, places.size()).first->second, line);
      }
    }
    if (!raw) text += "#END_TB\n";
  }
  return text;
}

class AccelSimHopper : public testing::Test {
 protected:
  std::string saved(const std::vector<Warps>& blocks, unsigned cluster = 1, bool raw = false) {
    return scratch_.write(raw ? "kernel-1.trace" : "kernel-1.traceg", kernel_text(blocks, cluster, raw));
  }
  LaunchResult time(const std::vector<Warps>& blocks, unsigned cluster = 1) {
    EXPECT_THAT(warnings(blocks, cluster), IsEmpty());
    return timed(saved(blocks, cluster), h100_).at(0);
  }
  std::vector<std::string> warnings(const std::vector<Warps>& blocks, unsigned cluster = 1) {
    return formats::TraceFile(saved(blocks, cluster)).trace().warnings;
  }
  std::vector<Issued> issued(const Warps& block, unsigned warp = 0) {
    return issued_by(*listed_source(formats::TraceFile(saved({block})).trace().launches.at(0).listed()), 0, warp);
  }
  std::vector<Record> waits(const Warps& block, unsigned warp) {
    std::vector<Record> records;
    for (const Issued& one : issued(block, warp)) {
      if (one.op.kind == OpClass::wait_signals) records.push_back(one.record);
    }
    return records;
  }
  // How long the warps waited, for that reason.
  static std::uint64_t stall(const LaunchResult& result, const std::string& reason) {
    return result.counters.named("stall." + reason);
  }

  Scratch scratch_;
  const Config h100_ = load_config("h100");
};

TEST_F(AccelSimHopper, ATensorLoadReadsItsRowsAndItsMbarrierWaitsForThem) {
  const LaunchResult result =
      time({{{init(kFull, 1), arrive("", kFull, 1024), tile("UTMALDG.2D", kFull), wait(kFull, 0)}}});
  EXPECT_EQ(result.counters.named("l2.read_sectors"), 32);
  EXPECT_GT(stall(result, "async_wait"), 500);
  // The phase before the first counts as over.
  EXPECT_LT(stall(time({{{init(kFull, 1), arrive("", kFull, 1024), wait(kFull, 1), tile("UTMALDG.2D", kFull)}}}),
                  "async_wait"),
            100);
}

TEST_F(AccelSimHopper, ABulkStoreWritesAndItsGroupIsWaitedFor) {
  const auto with = [&](unsigned left) {
    return time({{{tile("UTMASTG.2D", 0), plain("UTMACMDFLUSH"), plain("DEPBAR.LE", left)}}});
  };
  EXPECT_EQ(with(0).counters.named("l2.write_sectors"), 32);
  EXPECT_GT(stall(with(0), "async_wait"), stall(with(1), "async_wait") + 50);
}

TEST_F(AccelSimHopper, EveryFormOfBulkCopyMovesItsBytes) {
  const auto counted = [&](const std::string& line, const char* counter) {
    return time({{{init(kFull, 1), line}}}).counters.named(counter);
  };
  EXPECT_EQ(counted("00000001 0 UBLKCP.S.G 0 32 0x400 0 96 0 3 3 0x9000 0x1020 0x1000 0 0 NoVal", "l2.read_sectors"),
            3);
  EXPECT_EQ(counted(tile("UBLKCP.G.S", 0), "l2.write_sectors"), 32);
  EXPECT_EQ(counted(tile("UTMAREDG.2D.ADD", 0), "l2.write_sectors"), 32);
  EXPECT_EQ(counted(tile("UTMAPF.L2.2D", 0), "l2.prefetched_sectors"), 32);
  EXPECT_EQ(counted("ffffffff 0 UBLKCP.S.S 0 16 0x400 0 256 0 4 0x0 16 0 0 NoVal", "cluster.sectors"), 8);
  EXPECT_EQ(counted("00000000 0 UTMALDG.2D 0 0 0x0 0 0 0 4 0x0 0 0 0 NoVal", "l2.read_sectors"), 0);
}

TEST_F(AccelSimHopper, ElementsOutsideTheTensorAreCountedButNotRead) {
  const auto sectors = [&](const std::string& sizes_and_addresses) {
    const std::string load = "ffffffff 0 UTMALDG.2D 0 32 0x400 0 " + sizes_and_addresses + " 0 0 NoVal";
    return time({{{init(kFull, 1), arrive("", kFull, 128), load, wait(kFull, 0)}}}).counters.named("l2.read_sectors");
  };
  EXPECT_EQ(sectors("128 64 4 0x1000 2 32"), 2);
  EXPECT_EQ(sectors("64 64 4 0x1000 2 32"), 2);
  EXPECT_EQ(sectors("128 64 4 0x1000 4 32"), 2);
  EXPECT_EQ(sectors("128 128 4 0x0 0"), 0);
}

TEST_F(AccelSimHopper, AConsumerThatIsListedFirstWaitsForEachPhaseOfItsProducer) {
  Lines consumer{sync_block()}, producer{init(kFull, 1), init(kEmpty, 32), sync_block()};
  for (unsigned turn = 0; turn < 3; ++turn) {
    consumer.insert(consumer.end(), {wait(kFull, turn % 2), arrive(".A1T0", kEmpty, 0, kAllLanes)});
    producer.insert(producer.end(), {wait(kEmpty, (turn + 1) % 2), arrive("", kFull, 1024),
                                     tile("UTMALDG.2D", kFull, Address{turn + 1} << 20)});
  }
  EXPECT_THAT(waits({consumer, producer}, 0),
              ElementsAre(Record::wait(kFull, 0, 2), Record::wait(kFull, 1, 2), Record::wait(kFull, 2, 2)));
  EXPECT_THAT(waits({consumer, producer}, 1),
              ElementsAre(Record::wait(kEmpty, 0, 0), Record::wait(kEmpty, 0, 1), Record::wait(kEmpty, 1, 1)));
  const LaunchResult grouped = time({{consumer, producer}});
  EXPECT_GT(grouped.cycles - grouped.fixed_cycles, 3 * 500);
  EXPECT_EQ(timed(saved({{consumer, producer}}, 1, true), h100_).at(0).cycles, grouped.cycles);
}

TEST_F(AccelSimHopper, APhaseEndsWithItsLastArrivalAndNoSooner) {
  const auto waited = [&](unsigned expected) {
    return stall(time({{{init(kFull, expected), sync_block(), arrive(".ART0", kFull, 2), wait(kFull, 0)},
                        {sync_block(), nap(), arrive(".A1T0", kFull)}}}),
                 "async_wait");
  };
  EXPECT_LT(waited(2), 100);
  EXPECT_GT(waited(3), kNap);
}

TEST_F(AccelSimHopper, AnArrivalCanFollowAsynchronousCopies) {
  const std::string copy = "ffffffff 0 LDGSTS.E.BYPASS.128 2 R2 R4 16 1 0x100000 16 0 0 NoVal";
  const auto after_copies = [](const char* form) {
    return fmt::format("ffffffff 0 ARRIVES.LDGSTSBAR.64.{} 1 R255 8 1 0x400 0 0 0 Val 1 0", form);
  };
  EXPECT_GT(stall(time({{{init(kFull, 32), copy, after_copies("ARVCNT"), wait(kFull, 0)}}}), "async_wait"), 500);
  EXPECT_GT(stall(time({{{init(kFull, 1), copy, arrive(".RED.A0T1", kFull, 0, kAllLanes), after_copies("TRANSCNT"),
                          arrive(".A1T0", kFull), wait(kFull, 0)}}}),
                  "async_wait"),
            500);
}

TEST_F(AccelSimHopper, FailedTriesAreLeftOutUnlessWorkLiesBetweenThem) {
  const auto instructions = [&](const Lines& between) {
    Lines lines{init(kFull, 1), arrive(".A1T0", kFull)};
    for (unsigned turn = 0; turn < 5; ++turn) {
      lines.push_back(wait(kFull, 0));
      lines.insert(lines.end(), between.begin(), between.end());
    }
    return issued({lines}).size() - 3;
  };
  EXPECT_EQ(instructions(Lines(32, plain("BRA"))), 33);
  EXPECT_EQ(instructions(Lines(33, plain("BRA"))), 5 * 34);
  EXPECT_EQ(instructions({"ffffffff 0 STS 2 R1 R2 4 1 0x0 4 0 0 NoVal"}), 5 * 2);
}

TEST_F(AccelSimHopper, ALookAtAPhaseThatTheWarpItselfEndsDoesNotWait) {
  const Warps block{{init(kFull, 1), wait(kFull, 0), arrive(".A1T0", kFull), wait(kFull, 0)}};
  EXPECT_THAT(waits(block, 0), ElementsAre(Record::wait(kFull, 0, 0), Record::wait(kFull, 0, 1)));
  EXPECT_THAT(warnings({block}), IsEmpty());
}

TEST_F(AccelSimHopper, AWaitForWhatTheTraceLacksGoesAheadWithAWarning) {
  for (const Lines& lines : {Lines{wait(kFull, 0)}, Lines{init(kFull, 2), arrive(".A1T0", kFull), wait(kFull, 0)},
                             Lines{init(kFull, 1), arrive("", kFull, 4), wait(kFull, 0)}}) {
    EXPECT_THAT(warnings({{lines}}), ElementsAre(HasSubstr("lacks some of what 1 barrier operations wait for")));
    EXPECT_GT(timed(saved({{lines}}), h100_).at(0).cycles, 0);
  }
  EXPECT_THAT(warnings({{{"ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R255 R4 4 1 0x400 0 0 0"}}}),
              ElementsAre(HasSubstr("unknown opcodes"), HasSubstr("ALLOW_REG_VAL_TRACING=1")));
}

TEST_F(AccelSimHopper, AMulticastIsReadOnceAndSignalsEveryBlock) {
  const auto block = [](unsigned rank, const Lines& sends) {
    const unsigned full = rank * kRankOne + kFull;
    Lines lines{init(full, 1), plain("UCGABAR_ARV"), plain("UCGABAR_WAIT"), arrive("", full, 1024)};
    lines.insert(lines.end(), sends.begin(), sends.end());
    lines.push_back(wait(full, 0));
    return Warps{lines};
  };
  const LaunchResult result =
      time({block(0, {}), block(1, {nap(), tile("UTMALDG.2D.MULTICAST", kRankOne + kFull, 0x100000, "1 0x0003")})}, 2);
  EXPECT_EQ(result.counters.named("l2.read_sectors"), 32);
  EXPECT_GT(stall(result, "async_wait"), kNap);
}

TEST_F(AccelSimHopper, ArrivalsAndLoadsReachAnotherBlockOfTheCluster) {
  const std::string in = plain("UCGABAR_ARV"), out = plain("UCGABAR_WAIT");
  const std::string load = "ffffffff 1 R2 LD.E 1 R4 4 1 0x7f0001000000 4 0 0 NoVal";
  const Warps sender{{in, out, load, nap(), arrive(".RED.A1T0", kRankOne + kFull)}};
  const Warps receiver{{init(kRankOne + kFull, 1), in, out, load, wait(kRankOne + kFull, 0)}};
  const LaunchResult result = time({sender, receiver, sender, receiver}, 2);
  EXPECT_GT(stall(result, "async_wait"), 2 * kNap);
  EXPECT_EQ(result.counters.named("cluster.sectors"), 2 * 4);
}

TEST_F(AccelSimHopper, AClusterBarrierWaitsForItsOwnBlocksOnly) {
  const Lines meet{plain("UCGABAR_ARV"), plain("UCGABAR_WAIT")}, late{nap(), meet[0], meet[1]};
  EXPECT_GT(stall(time({{meet}, {late}}, 2), "barrier"), kNap);
  EXPECT_LT(stall(time({{meet}, {late}}, 1), "barrier"), kNap / 4);
}

TEST_F(AccelSimHopper, ANamedBarrierHoldsOnlyItsOwnWarps) {
  const auto waited = [&](const std::string& first, const std::string& second) {
    return stall(time({{{first}, {second}, {nap(), plain("BAR.ARV", 2, 64)}, {plain("BAR.ARV", 2, 64)}}}), "barrier");
  };
  EXPECT_LT(waited(plain("BAR.SYNC", 1, 64), plain("BAR.ARV", 1, 64)), 200);
  EXPECT_LT(waited("ffffffff 1 R2 BAR.SYNC 0 0 64 0 Val 1 00000001", plain("BAR.ARV", 1, 64)), 200);
  EXPECT_GT(stall(time({{{plain("BAR.SYNC", 1, 64)}, {nap(), plain("BAR.ARV", 1, 64)}}}), "barrier"), kNap);
}

TEST_F(AccelSimHopper, AWarpgroupWaitsForTheProductsThatItHasCommitted) {
  const auto waited = [&](unsigned commits, unsigned left) {
    const Lines lines{plain("WARPGROUP.ARRIVE"),
                      fmt::format("ffffffff 1 R24 HGMMA.64x256x16.F32 1 R24 {} 0 0 0 Val 1 0 1 0", commits),
                      plain("WARPGROUP.DEPBAR.LE", left)};
    return stall(time({Warps(4, lines)}), "async_wait");
  };
  EXPECT_GT(waited(1, 0), 4 * 128);
  EXPECT_LT(waited(1, 1), 4 * 16);
  EXPECT_LT(waited(0, 0), 4 * 16);
  EXPECT_EQ(issued({{"ffffffff 1 R24 HGMMA.64x64x16.F32 1 R24 1 0 0 0 NoVal"}})[0].op.offset, (16 + 16) * 16 * 2);
  EXPECT_EQ(issued({{"ffffffff 1 R24 HGMMA.64x64x16.F32 2 R4 R24 1 0 0 0 NoVal"}})[0].op.offset, 16 * 16 * 2);
}

TEST_F(AccelSimHopper, DamagedCopiesAndValuesAreNamed) {
  const auto refusal = [&](const std::string& line) { return refusal_of([&] { return warnings({{{line}}}); }); };
  EXPECT_THAT(refusal("ffffffff 0 UTMASTG.2D 0 4 0x0 0 16 0 4 0x1000 4 4"), HasSubstr("a step for each element"));
  EXPECT_THAT(refusal("ffffffff 0 UTMASTG.2D 0 4 0x0 0 16 0 2 0x1000"), HasSubstr("address mode 3 or 4"));
  EXPECT_EQ(refusal("ffffffff 0 UBLKCP.G.S 0 1048576 0x0 0 1048576 0 3 1 0x0"), "");
  EXPECT_THAT(refusal("ffffffff 0 UBLKCP.G.S 0 1048576 0x0 0 1048576 0 3 2 0x0 0x0"), HasSubstr("fit in 1 MiB"));
  EXPECT_THAT(refusal("ffffffff 0 SYNCS.PHASECHK.TRANS64 1 R4 4 1 0x400 0 0 0 Val 2 0 0"), HasSubstr("1 or 32 values"));
}

}  // namespace
}  // namespace warpsim::hopper
