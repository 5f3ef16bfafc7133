#include <gmock/gmock.h>

#include "tests/traces/ptx/kernels.h"

namespace warpsim::ptx::test {
namespace {

const std::string kTest = "setp.eq.u32 %p0, %r0, 0;";
const std::string kWork = "st.global.u32 [%rd0], %r0;";

std::vector<Segment> segments_of(const std::string& body) { return program_of(kernel_text(body))->segments; }

TEST(Segments, AreCutAfterWaitsAndBeforeTimedInstructions) {
  const std::vector<Segment> segments = segments_of(kWork + "bar.sync 0;" + kWork + "mov.u32 %r3, %clock;" + kWork);
  ASSERT_EQ(segments.size(), 3U);
  EXPECT_EQ(segments[0].records, 2U);
  EXPECT_FALSE(segments[1].timed);
  EXPECT_TRUE(segments[2].timed);
}

TEST(Segments, AnAtomicIsTimedOnlyIfItsResultIsUsed) {
  const std::string atomic = "atom.global.add.u32 %r3, [%rd0], 1;";
  EXPECT_EQ(segments_of(atomic).size(), 1U);
  EXPECT_TRUE(segments_of(atomic + "st.global.u32 [%rd0], %r3;").at(1).timed);
}

TEST(Segments, IndependentAtomicsShareOneAwait) {
  const std::vector<Segment> segments = segments_of(
      "atom.global.add.u32 %r3, [%rd0], 1; atom.global.add.u32 %r4, [%rd0+4], 1; st.global.v2.u32 [%rd0], {%r3, %r4};");
  ASSERT_EQ(segments.size(), 3U);
  EXPECT_TRUE(segments[1].awaits);
  EXPECT_EQ(segments[1].records, 2U);
  EXPECT_FALSE(segments[2].awaits);
}

TEST(Segments, AnMbarrierWaitStandsApartFromTheArrivalBeforeIt) {
  EXPECT_EQ(
      segments_of("mbarrier.arrive.shared.b64 %rd3, [%r2]; mbarrier.test_wait.shared.b64 %p0, [%r2], %rd3;").size(),
      3U);
}

TEST(Reconvergence, TheSidesOfABranchMeetWhereTheyJoin) {
  const auto segments = segments_of(kTest + "@%p0 bra other;" + kWork + "bra join; other:" + kWork + "join:" + kWork);
  EXPECT_EQ(segments[0].reconvergence, 3U);
}

TEST(Reconvergence, AnEarlyReturnDoesNotMoveTheMeetingPoint) {
  for (const std::string leave : {"@%p1 bra end;", "@%p1 trap;", "@%p1 ret;"}) {
    const auto segments = segments_of(kTest + "@%p0 bra join;" + leave + kWork + "join:" + kWork + "end:");
    EXPECT_EQ(segments[0].reconvergence, 3U) << leave;
  }
}

TEST(Reconvergence, NorDoesAReturnThatFirstDoesSomeWork) {
  const auto segments = segments_of(kTest + "@%p0 bra join; @%p1 bra stay;" + kWork + "ret; stay:" + kWork +
                                    "join:" + repeated(kWork, 4));
  EXPECT_EQ(segments[0].reconvergence, 4U);
}

TEST(Reconvergence, LanesLeaveALoopTogether) {
  const auto segments = segments_of("again: add.u32 %r0, %r0, 1;" + kTest + "@%p0 bra again;" + kWork);
  EXPECT_EQ(segments[1].reconvergence, 2U);
}

TEST(Reconvergence, BranchesInAnEndlessLoopStillMeet) {
  const auto segments = segments_of("again:" + kTest + "@%p0 bra join;" + kWork + "join:" + kWork + "bra again;");
  EXPECT_EQ(segments[1].reconvergence, 3U);
}

TEST(Program, AnIndirectCallReachesTheFunctionsWhoseAddressIsTaken) {
  const auto program = program_of(R"(.version 8.0 .target sm_70
    .func taken() { ret; } .func other() { ret; } .global .u64 table[1] = {taken};
    .entry k() { .reg .b64 f; p: .callprototype _ (); ld.global.u64 f, [table]; call f, (), p; })");
  ASSERT_EQ(program->functions.size(), 2U);
  EXPECT_EQ(program->functions[1]->name, "taken");
}

}  // namespace
}  // namespace warpsim::ptx::test
