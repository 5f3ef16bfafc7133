// Timing only chosen launches, and --sample.
#include <gmock/gmock.h>

#include <cstring>

#include "sim/session/executed_kernel.h"
#include "tests/sim/session/session_rig.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

// Each thread adds `rounds` to its own word, one at a time. From block 10,000 on, it first works out a zero by slow
// division.
constexpr const char* kCount = R"(.version 8.0
.target sm_70
.address_size 64
.visible .entry count(.param .u64 words, .param .u32 rounds) {
  .reg .pred %p; .reg .b32 %r<6>; .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [words]; ld.param.u32 %r0, [rounds];
  mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x; mad.lo.u32 %r4, %r1, %r2, %r3;
  mul.wide.u32 %rd1, %r4, 4; add.u64 %rd2, %rd0, %rd1;
  ld.global.u32 %r5, [%rd2];
  setp.lt.u32 %p, %r1, 10000; @%p bra LOOP;
  div.u32 %r3, %r3, %r1; div.u32 %r3, %r3, %r2; div.u32 %r3, %r3, %r0; div.u32 %r3, %r3, %r1; add.u32 %r5, %r5, %r3;
LOOP:
  add.u32 %r5, %r5, 1; sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0; @%p bra LOOP;
  st.global.u32 [%rd2], %r5;
  ret;
})";

// Launches it once for each number of rounds, checks the values, and returns the cycles of all launches together.
double count(SessionRig& rig, unsigned blocks, const std::vector<std::uint32_t>& rounds) {
  constexpr unsigned kThreads = 256;
  const auto memory = std::make_shared<exec::DeviceMemory>();
  const auto module = std::make_shared<exec::LoadedModule>(
      std::make_shared<ptx::Module>(ptx::parse_module(kCount, "count.ptx")), memory);
  std::vector<std::uint32_t> words(std::size_t{blocks} * kThreads);
  const Address address = memory->allocate(4 * words.size()).value_or(0);
  std::uint32_t expected = 0;
  rig.run([&](Client& client) {
    for (const std::uint32_t amount : rounds) {
      exec::Launch launch{module, {"count", {blocks}, {kThreads}}, std::vector<std::byte>(12)};
      std::memcpy(launch.parameters.data(), &address, 8);
      std::memcpy(&launch.parameters[8], &amount, 4);
      client.enqueue(default_stream(), executed_kernel(launch, client));
      expected += amount;
    }
  });
  EXPECT_TRUE(memory->read(address, std::as_writable_bytes(std::span(words))));
  EXPECT_EQ(std::ranges::count(words, expected), words.size());
  double cycles = 0;
  for (const LaunchReport& launch : rig.launches)
    cycles += launch.result ? static_cast<double>(launch.result->cycles) : 0;
  return cycles;
}

auto estimates(const SessionRig& rig) { return std::ranges::count(rig.launches, true, &LaunchReport::estimated); }

TEST(Selection, LaunchesThatAreNotChosenAreExecutedAndReportedWithoutTimes) {
  SessionRig rig;
  rig.options.selection.launches = parse_launch_ranges("1,3-");
  count(rig, 2, {1, 2, 3, 4, 5});
  std::string timed;
  for (const LaunchReport& launch : rig.launches) timed += launch.result ? 'T' : '-';
  EXPECT_EQ(timed, "-T-TT");
  EXPECT_TRUE(rig.warnings.empty());
}

TEST(Selection, AChoiceThatMatchesNothingIsPointedOut) {
  SessionRig rig;
  rig.options.selection.kernels = {"cuont"};
  EXPECT_EQ(count(rig, 1, {1}), 0);
  EXPECT_THAT(rig.warnings, testing::ElementsAre(testing::HasSubstr("--kernel")));
}

TEST(Selection, AKernelIsKnownByAnyOfItsNamesButNotByAPart) {
  const auto matches = [](const std::string& pattern) {
    return Selection{.kernels = {pattern}}.includes(0, "_ZN2ns5scaleILi4EEEvPfi");
  };
  for (const char* name : {"scale", "ns::scale", "ns::scale<4>", "sc*", "_ZN2ns5scaleILi4EEEvPfi"}) {
    EXPECT_TRUE(matches(name)) << name;
  }
  for (const char* name : {"scal", "ns", "ns::scale<5>"}) EXPECT_FALSE(matches(name)) << name;
}

TEST(Selection, MalformedRangesAreRefused) {
  for (const char* text : {"", "1,", "-3", "4-2", "1-2-3", "x", "99999999999999999999"}) {
    EXPECT_NE(refusal_of([&] { return parse_launch_ranges(text); }), "") << text;
  }
}

std::uint64_t last_instructions(const SessionRig& rig) {
  return rig.launches.back().result->counters.named("warp_instructions");
}

void expect_good_sample(unsigned blocks, const std::vector<std::uint32_t>& rounds, SessionRig& rig) {
  const double full = count(rig, blocks, rounds);
  EXPECT_EQ(estimates(rig), 0);
  const auto instructions = static_cast<double>(last_instructions(rig));
  rig.options.selection.sample = true;
  EXPECT_NEAR(count(rig, blocks, rounds) / full, 1, 0.03);
  EXPECT_NEAR(static_cast<double>(last_instructions(rig)) / instructions, 1, 0.02);
  EXPECT_EQ(rig.launches.back().shape.grid.x, blocks);
}

TEST(Sample, MostOfManyLikeLaunchesAreEstimated) {
  SessionRig rig({"sm.count=4"});
  expect_good_sample(32, std::vector<std::uint32_t>(100, 20), rig);
  EXPECT_GE(estimates(rig), 90);
}

TEST(Sample, ALargeGridIsEstimatedFromItsFirstWavesAndASmallOneIsNot) {
  SessionRig rig({"sm.count=4"});
  expect_good_sample(3210, {20}, rig);
  EXPECT_EQ(estimates(rig), 1);
  count(rig, 16 * 32 - 1, {20});
  EXPECT_EQ(estimates(rig), 0);
}

TEST(Sample, AGridThatIsBoundByDramIsTimedUntilL2IsFull) {
  for (const bool cold : {false, true}) {
    SessionRig rig({"sm.count=8", "dram.bandwidth_gbs=100", "l2.size=3MiB"});
    rig.options.engine.cold = cold;
    expect_good_sample(8000, {1}, rig);
    EXPECT_EQ(estimates(rig), 1);
  }
}

TEST(Sample, TheRestOfAGridIsTimedOnceItsBlocksDiffer) {
  SessionRig rig({"sm.count=4"});
  expect_good_sample(12000, {1}, rig);
}

TEST(Sample, LaunchesOfOneShapeAreAllTimedWhileTheirWorkDiffers) {
  SessionRig rig;
  rig.options.selection.sample = true;
  count(rig, 2, {10, 20, 30, 40, 50, 60});
  EXPECT_EQ(estimates(rig), 0);
}

TEST(Sample, TimingResumesWhenASkippedLaunchTurnsOutDifferent) {
  SessionRig rig;
  rig.options.selection.sample = true;
  count(rig, 2, {100, 100, 100, 100, 900, 900});
  EXPECT_TRUE(rig.launches.at(4).estimated);
  EXPECT_FALSE(rig.launches.at(5).estimated);
}

}  // namespace
}  // namespace warpsim::test
