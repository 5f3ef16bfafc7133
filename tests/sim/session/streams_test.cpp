// Streams, events, graphs, copies and several GPUs, for one client.
#include <gmock/gmock.h>

#include <random>

#include "sim/session/graph.h"
#include "tests/sim/session/session_rig.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;
constexpr std::uint64_t kLarge = std::uint64_t{64} << 20;

double rate_gbs(const CopyReport& copy) { return static_cast<double>(copy.bytes) / duration_ns(copy.place); }

TEST(Copies, PiecesCoverTheBytesOnceAndOnlySeveralCountAsShared) {
  constexpr std::uint64_t kPiece = std::uint64_t{2} << 20;
  for (const std::uint64_t bytes : {std::uint64_t{0}, std::uint64_t{1}, kPiece, kPiece + 1, 5 * kPiece - 1}) {
    double shared_seconds = 0;
    SessionRig rig;
    rig.options.engine = {.threads = 2, .parallel_seconds = &shared_seconds};
    std::vector<std::uint8_t> visits(bytes);
    rig.run([&](Client& client) {
      client.for_each_piece(bytes, [&](std::uint64_t offset, std::uint64_t count) {
        for (std::uint64_t index = offset; index < offset + count; ++index) ++visits.at(index);
      });
    });
    EXPECT_EQ(static_cast<std::uint64_t>(std::ranges::count(visits, 1)), bytes);
    EXPECT_EQ(shared_seconds > 0, bytes > kPiece) << bytes;
  }
}

TEST(Streams, KernelsOfOneStreamTakeTurnsAndThoseOfTwoOverlapWithTheirOwnCounters) {
  SessionRig rig;
  rig.run([](Client& client) {
    const StreamId first = client.create_stream({});
    client.enqueue(first, chain(1));
    client.enqueue(first, chain(2));
    client.enqueue(client.create_stream({}), chain(3, 5000));
  });
  EXPECT_FALSE(rig.overlap(0, 1));
  EXPECT_TRUE(rig.overlap(0, 2));
  EXPECT_LT(rig.place(2).end_ns, rig.place(0).end_ns) << "it ended first, and was still reported last";
  const auto instructions = [&](unsigned launch) {
    return rig.launches[launch].result->counters.named("warp_instructions");
  };
  EXPECT_EQ(instructions(1), 2 * instructions(0));
}

TEST(Streams, OnlyBlockingStreamsTakeTurnsWithTheDefaultStream) {
  for (const bool blocking : {true, false}) {
    SessionRig rig;
    rig.run([&](Client& client) {
      client.enqueue(client.create_stream({.blocking = blocking}), chain());
      client.enqueue(default_stream(), chain());
      client.enqueue(client.create_stream({.blocking = blocking}), chain());
    });
    EXPECT_EQ(rig.overlap(0, 1), !blocking);
    EXPECT_EQ(rig.overlap(1, 2), !blocking);
  }
}

TEST(Streams, AWaitHoldsForTheRecordBeforeItAndNotForALaterOne) {
  SessionRig rig;
  rig.run([](Client& client) {
    const StreamId first = client.create_stream({});
    const StreamId second = client.create_stream({});
    const EventId event = client.create_event();
    client.enqueue(first, chain());
    client.enqueue(first, RecordCommand{event});
    client.enqueue(second, WaitCommand{event});
    client.enqueue(first, chain());
    client.enqueue(first, RecordCommand{event});
    client.enqueue(second, chain());
  });
  EXPECT_FALSE(rig.overlap(0, 2));
  EXPECT_TRUE(rig.overlap(1, 2));
}

TEST(Streams, AHigherPriorityGoesAheadOfQueuedBlocks) {
  const auto end_of_second = [](int priority) {
    SessionRig rig;
    rig.run([&](Client& client) {
      client.enqueue(client.create_stream({}), chain(800, 2000, true));
      client.enqueue(client.create_stream({.priority = priority}), chain(1, 2000, true));
    });
    return rig.place(1).end_ns / rig.place(0).end_ns;
  };
  EXPECT_GT(end_of_second(0), 0.95);
  EXPECT_LT(end_of_second(-1), 0.5);
}

TEST(Streams, AKernelTakesTheSameCyclesWheneverItIsLaunchedAndWhateverTheQueueDepth) {
  SessionRig deep;
  SessionRig shallow({"host.queue_depth=1", "host.launch_call_ns=777"});
  for (SessionRig* rig : {&deep, &shallow}) {
    rig->run([](Client& client) {
      for (int launch = 0; launch < 3; ++launch) client.enqueue(default_stream(), chain(4, 100));
    });
  }
  EXPECT_EQ(deep.launches.at(2).result->cycles, shallow.launches.at(2).result->cycles);
}

TEST(Streams, PollingLetsTimePassUntilTheWorkIsDone) {
  SessionRig rig;
  rig.run([&](Client& client) {
    client.enqueue(default_stream(), chain());
    EXPECT_FALSE(client.poll_stream(default_stream()));
    while (!client.poll_stream(default_stream())) continue;
    EXPECT_NEAR(client.now_ns(), rig.place(0).end_ns, 2000);
  });
}

TEST(Streams, AFaultDropsLaterWorkAndKeepsEarlierResults) {
  SessionRig rig;
  rig.options.engine.max_cycles = 20000;
  bool reached = false;
  const Calls calls = [&](Client& client) {
    for (const unsigned length : {10U, 100000U, 10U}) client.enqueue(default_stream(), chain(1, length));
    client.enqueue(default_stream(), HostCommand{[&] { reached = true; }});
  };
  EXPECT_THROW(rig.run(calls), KernelFault);
  EXPECT_EQ(rig.launches.size(), 1);
  EXPECT_FALSE(reached);
}

TEST(Streams, AMissingUnitIsRefusedWithThePresetsThatHaveIt) {
  SessionRig rig({}, "p100");
  rig.options.presets = load_presets;
  const KernelCommand kernel =
      kernel_of("kernel k grid=1 block=32 { cp.async.cg.shared.global [16*lane], [16*lane], 16 }");
  const std::string message = refusal_of([&] { return rig.run([&](Client& client) { client.enqueue(0, kernel); }); });
  EXPECT_THAT(message, HasSubstr("a100"));
  EXPECT_THAT(message, testing::Not(HasSubstr("v100")));
}

TEST(Graphs, EveryNodeOfARandomGraphRunsAfterItsPredecessorsOnEveryLaunch) {
  std::mt19937 random(7);
  constexpr NodeId kNodes = 24;
  CommandGraph graph;
  std::vector<unsigned> runs(kNodes);
  for (NodeId id = 0; id < kNodes; ++id) {
    const auto check = [&, id] {
      for (const NodeId first : graph.predecessors(id)) EXPECT_EQ(runs[first], runs[id] + 1);
      ++runs[id];
    };
    graph.add(
        {.command =
             CopyCommand{.kind = static_cast<CopyKind>(random() % 3), .bytes = 1 + random() % 99999, .move = check}},
        {});
  }
  for (int edge = 0; edge < 40; ++edge) {
    const NodeId then = random() % (kNodes - 1);
    graph.add_dependency(then + 1 + random() % (kNodes - 1 - then), then);
  }
  SessionRig().run([&](Client& client) {
    GraphInstance instance(client, graph);
    for (int launch = 0; launch < 3; ++launch) instance.launch(client.create_stream({}));
  });
  EXPECT_THAT(runs, testing::Each(3));
}

TEST(Graphs, BranchesOverlapAndACycleIsRefused) {
  CommandGraph graph;
  const NodeId root = graph.add({chain()}, {});
  graph.add({chain()}, {&root, 1});
  const NodeId leaf = graph.add({chain()}, {&root, 1});
  SessionRig rig;
  rig.run([&](Client& client) { GraphInstance(client, graph).launch(default_stream()); });
  EXPECT_FALSE(rig.overlap(0, 2));
  EXPECT_TRUE(rig.overlap(1, 2));
  graph.add_dependency(leaf, root);
  EXPECT_THAT(refusal_of([&] { return graph.order(); }), HasSubstr("cycle"));
}

double pinned_rate(SessionRig rig) {
  rig.run([](Client& client) { client.enqueue(default_stream(), CopyCommand{.bytes = kLarge}); });
  return rate_gbs(rig.copies.at(0));
}

// Cards sustain 24 to 27 GB/s of PCIe 4's 32 each way.
TEST(Copies, AnA100CopiesAtTheRateOfPcie4AndTheRateFollowsGenerationAndLanes) {
  const double a100 = pinned_rate(SessionRig({}, "a100"));
  EXPECT_THAT(a100, testing::AllOf(testing::Gt(24), testing::Lt(27)));
  EXPECT_NEAR(pinned_rate(SessionRig({"pcie.generation=3"}, "a100")), a100 / 2, 0.1);
  EXPECT_NEAR(pinned_rate(SessionRig({"pcie.lanes=4"}, "a100")), a100 / 4, 0.1);
}

TEST(Copies, TheTwoDirectionsOverlapOnlyWithTwoEnginesAndPageableIsSlower) {
  const auto both_ways_ns = [](const std::string& setting, bool pinned) {
    const Calls calls = [&](Client& client) {
      for (const CopyKind kind : {CopyKind::host_to_device, CopyKind::device_to_host}) {
        client.enqueue(client.create_stream({}), CopyCommand{.kind = kind, .bytes = kLarge, .pinned = pinned});
      }
    };
    return SessionRig({setting}, "a100").run(calls).copy_ns;
  };
  const double together = both_ways_ns("copy.engines=2", true);
  EXPECT_NEAR(both_ways_ns("copy.engines=1", true) / together, 1.8, 0.1);
  EXPECT_GT(both_ways_ns("copy.engines=2", false), 2 * together);
}

TEST(Copies, TheTimeSplitShowsOverlapOnlyAcrossStreams) {
  for (const bool apart : {false, true}) {
    SessionRig rig;
    const TimeSplit time = rig.run([&](Client& client) {
      const StreamId stream = client.create_stream({});
      client.enqueue(stream, CopyCommand{.bytes = 1 << 20});
      client.enqueue(apart ? client.create_stream({}) : stream, chain());
    });
    EXPECT_NEAR(time.kernel_ns, rig.launches.at(0).result->time_ns, 0.01);
    EXPECT_NEAR(time.overlap_ns, apart ? time.kernel_ns : 0, 0.01);
    EXPECT_GT(time.idle_ns(), 0);
  }
}

TEST(Gpus, EightRunSideBySideAndANinthIsRefused) {
  SessionRig rig({"host.gpus=8"});
  rig.run([](Client& client) {
    for (unsigned gpu = 0; gpu < 8; ++gpu) client.enqueue(default_stream(gpu), chain(1, 20000));
  });
  EXPECT_TRUE(rig.overlap(0, 7));
  EXPECT_EQ(rig.place(7).gpu, 7);
  EXPECT_EQ(rig.launches[0].result->cycles, rig.launches[7].result->cycles);
  EXPECT_THAT(refusal_of([] { return SessionRig({"host.gpus=9"}); }), HasSubstr("host.gpus"));
  EXPECT_THAT(
      refusal_of([] { return SessionRig().run([](Client& client) { client.enqueue(default_stream(1), chain()); }); }),
      HasSubstr("--set host.gpus=2"));
}

TEST(Gpus, APeerCopyUsesTheLinkIfThereIsOneAndOtherwisePcie) {
  const auto rate = [](const std::string& link) {
    SessionRig rig({"host.gpus=2", link});
    rig.run([](Client& client) {
      client.enqueue(default_stream(), CopyCommand{.kind = CopyKind::peer, .bytes = kLarge, .destination_gpu = 1});
    });
    return rate_gbs(rig.copies.at(0));
  };
  EXPECT_NEAR(rate("link.bandwidth_gbs=50"), 50, 1);
  EXPECT_NEAR(rate("link.bandwidth_gbs=0"), pinned_rate(SessionRig()), 0.1);
}

// Sharing ------------------------------------------------------------------------------------------------------------
void fill_half(Client& client) {
  for (int launch = 0; launch < 4; ++launch) client.enqueue(default_stream(), chain(40, 5000, true));
}

double makespan_ns(const std::vector<ClientOutcome>& outcomes) {
  return std::max(outcomes.at(0).time.total_ns, outcomes.at(1).time.total_ns);
}

TEST(Sharing, TwoHalfFillingClientsFinishSoonerUnderMpsThanTimeSliced) {
  SessionRig rig;
  const double alone = rig.run(fill_half).total_ns;
  const double sliced = makespan_ns(rig.run({fill_half, fill_half}));
  rig.options.sharing = Sharing::mps;
  const double mps = makespan_ns(rig.run({fill_half, fill_half}));
  EXPECT_GT(sliced, 1.9 * alone);
  EXPECT_LT(mps, 1.1 * alone);
}

TEST(Sharing, ClientsNeverOverlapUnderTimeSlicingAndAlternateOnlyIfTheSliceIsShort) {
  for (const bool short_slice : {false, true}) {
    SessionRig rig({short_slice ? "sharing.time_slice_ns=0" : "sharing.time_slice_ns=2000000"});
    rig.run({fill_half, fill_half});
    for (unsigned pair = 0; pair < 16; ++pair) EXPECT_FALSE(rig.overlap(pair / 4, 4 + pair % 4));
    EXPECT_EQ(rig.place(4).start_ns < rig.place(1).start_ns, short_slice);
  }
}

TEST(Sharing, AShareOfTheSmsIsHonouredEvenIfTheRestAreIdle) {
  SessionRig rig;
  rig.options.sharing = Sharing::mps;
  const Calls calls = [](Client& client) { client.enqueue(default_stream(), chain(240, 5000, true)); };
  const auto busy_cycles = [&](unsigned launch) {
    return static_cast<double>(rig.launches.at(launch).result->cycles - rig.launches.at(launch).result->fixed_cycles);
  };
  rig.run(calls);
  const double wave = busy_cycles(0) / 3;
  rig.run({calls, calls}, {75, 25});
  EXPECT_NEAR(busy_cycles(0) / wave, 4, 0.2);
  EXPECT_NEAR(busy_cycles(1) / wave, 12, 0.4);
  EXPECT_THAT(refusal_of([&] { return rig.run({calls, calls}, {101, 1}); }), HasSubstr("at most 100"));
}

TEST(Sharing, OneClientsLinesInL2AreOfNoUseToAnother) {
  const KernelCommand reader = kernel_of("kernel k grid=64 block=256 { ld.global.f32 %f1, [4 * thread] }");
  const Calls twice = [&](Client& client) {
    for (int launch = 0; launch < 2; ++launch) client.enqueue(default_stream(), reader);
  };
  SessionRig rig;
  rig.run({twice, twice});
  EXPECT_LT(rig.launches.at(1).result->cycles, rig.launches.at(0).result->cycles);
  EXPECT_GT(rig.launches.at(2).result->cycles, rig.launches.at(3).result->cycles);
}

TEST(Sharing, OneClientsFailureEndsTheRunWithoutHangingTheOthers) {
  const Calls failing = [](Client& client) {
    client.enqueue(default_stream(), chain());
    client.synchronize();
    throw InputError("its own");
  };
  EXPECT_EQ(refusal_of([&] { return SessionRig().run({fill_half, failing, fill_half}); }), "its own");
}

}  // namespace
}  // namespace warpsim::test
