// Divergence, reconvergence, calls, and forward progress.
#include <gmock/gmock.h>

#include "tests/traces/exec/kernel_rig.h"

namespace warpsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::vector<LaneMask> masks_of(const ptx::WarpChunk& stream) {
  std::vector<LaneMask> masks;
  for (const Visit& visit : stream.visits) masks.push_back(visit.mask);
  return masks;
}

TEST(Divergence, BothSidesRunInTextOrderAndThenMeet) {
  const TestKernel kernel{R"(
    setp.lt.u32 %p0, %t, 8; @%p0 bra LOW;
    mov.u32 %r0, 2; bra DONE;
    LOW: mov.u32 %r0, 1;
    DONE: st.global.u32 [%mine], %r0;)"};
  EXPECT_EQ(run_both(kernel), words_from(32, [](unsigned t) { return t < 8 ? 1 : 2; }));
  EXPECT_EQ(masks_of(run_timed(kernel).streams[0]), (std::vector<LaneMask>{kAllLanes, 0xffffff00, 0xff, kAllLanes}));
}

TEST(Divergence, LanesThatLeaveALoopWaitForTheRest) {
  const TestKernel kernel{R"(
    mov.u32 %r0, 0;
    LOOP: add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra LOOP;
    activemask.b32 %r1; add.u32 %r0, %r0, %r1; st.global.u32 [%mine], %r0;)",
                          20};
  EXPECT_EQ(run_both(kernel), words_from(20, [](unsigned t) { return t + 1 + 0xfffff; }));
}

TEST(Divergence, ALoopOfAtomicsThatIsNoSpinStillReconverges) {
  const TestKernel kernel{R"(
    mov.u32 %r0, 0; setp.ne.u32 %p0, %t, 0; @%p0 bra DONE;
    LOOP: atom.global.add.u32 %r1, [%mine], 1; setp.lt.u32 %p0, %r1, 50; @%p0 bra LOOP;
    DONE: activemask.b32 %r1; st.global.u32 [%mine], %r1;)"};
  EXPECT_EQ(run_both(kernel), Words(32, kAllLanes));
}

TEST(Divergence, ATableSendsEachLaneItsOwnWay) {
  const std::string table = R"(
    TARGETS: .branchtargets A, B, C; brx.idx %r0, TARGETS;
    A: mov.u32 %r1, 10; bra DONE; B: mov.u32 %r1, 20; bra DONE; C: mov.u32 %r1, 30;
    DONE: st.global.u32 [%mine], %r1;)";
  EXPECT_EQ(run_both({"rem.u32 %r0, %t, 3;" + table}), words_from(32, [](unsigned t) { return t % 3 * 10 + 10; }));
  EXPECT_THAT(fault_of({"rem.u32 %r0, %t, 4;" + table}, FaultKind::illegal_instruction),
              HasSubstr("entry 3 of a table of 3"));
}

TEST(Stream, ALongLoopComesInChunksOfBoundedSize) {
  const auto loop = [](int turns) {
    return run_timed(
        {"mov.u32 %r0, 0; L: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, " + std::to_string(turns) + "; @%p0 bra L;"});
  };
  EXPECT_EQ(loop(50000).streams[0].visits.size(), 50002U);
  EXPECT_EQ(loop(50000).largest_chunk, loop(5000).largest_chunk);
}

TEST(Clock, ReadsTheCycleAtWhichTheTimingModelReachesIt) {
  const TestKernel kernel{
      "mov.u32 %r0, %clock; mov.u32 %r1, %clock; sub.u32 %r0, %r1, %r0; st.global.u32 [%mine], %r0;", 1};
  EXPECT_EQ(run_timed(kernel).words[0], 200U);
  EXPECT_GT(run_functionally(kernel).words[0], 0U);
}

TEST(Clock, ALoopThatWaitsOnItIsNoEndlessSpin) {
  EXPECT_EQ(run_both({"L: mov.u32 %r0, %clock; setp.lt.u32 %p0, %r0, 2000000; mov.u32 %r0, 0; @%p0 bra L; "
                      "st.global.u32 [%mine], 7;",
                      1}),
            Words{7});
}

constexpr const char* kFactorial = R"(
  .func (.param .b32 result) factorial(.param .b32 n) {
    .reg .b32 %n, %m; .reg .pred %p;
    ld.param.b32 %n, [n]; mov.u32 %m, 1; setp.eq.u32 %p, %n, 0; @%p bra DONE;
    { .param .b32 a; .param .b32 r; sub.u32 %m, %n, 1; st.param.b32 [a], %m; call (r), factorial, (a); ld.param.b32 %m, [r]; }
    mul.lo.u32 %m, %m, %n;
    DONE: st.param.b32 [result], %m; ret;
  })";
constexpr const char* kCallFactorial = R"(
  { .param .b32 a; .param .b32 r; st.param.b32 [a], %r0; call (r), factorial, (a); ld.param.b32 %r1, [r]; }
  add.u32 %r1, %r1, %g; st.global.u32 [%mine], %r1;)";

TEST(Call, EachLaneRecursesToItsOwnDepth) {
  const Words factorials{1, 1, 2, 6, 24, 120, 720, 5040};
  EXPECT_EQ(
      run_both(
          {.body = std::string("and.b32 %r0, %t, 7;") + kCallFactorial, .threads = 40, .declarations = kFactorial}),
      words_from(40, [&](unsigned t) { return factorials[t % 8] + t; }));
}

TEST(Call, TheStackLimitDecidesHowDeepRecursionGoes) {
  TestKernel kernel{
      .body = std::string("mov.u32 %r0, 1000;") + kCallFactorial, .threads = 1, .declarations = kFactorial};
  EXPECT_THAT(fault_of(kernel, FaultKind::stack_overflow), HasSubstr("cudaLimitStackSize"));
  kernel.options.stack_bytes = 16384;
  EXPECT_EQ(run_both(kernel), Words{0});
}

TEST(Call, APointerPicksTheFunctionByLaneAndABadOneFaults) {
  const std::string functions = R"(
    .func (.param .b32 r) one() { st.param.b32 [r], 1; ret; }
    .func (.param .b32 r) two() { st.param.b32 [r], 2; ret; }
    .global .u64 table[3] = {one, two, 64};)";
  const std::string call = R"(
    mov.u64 %rd0, table; mad.wide.u32 %rd0, %r0, 8, %rd0; ld.global.u64 %rd1, [%rd0];
    { .param .b32 r; proto: .callprototype (.param .b32 _) _ (); call (r), %rd1, (), proto; ld.param.b32 %r1, [r]; }
    st.global.u32 [%mine], %r1;)";
  EXPECT_EQ(run_both({"and.b32 %r0, %t, 1;" + call, 32, 1, functions}),
            words_from(32, [](unsigned t) { return t % 2 + 1; }));
  EXPECT_THAT(fault_of({"mov.u32 %r0, 2;" + call, 32, 1, functions}, FaultKind::illegal_address),
              HasSubstr("not a device function"));
}

TEST(Call, AllocaGivesRoomOnTheStack) {
  EXPECT_EQ(run_both({R"(
    alloca.u64 %rd0, 64, 16; alloca.u64 %rd1, 8; st.local.u32 [%rd0+60], %t; st.local.u32 [%rd1], 0;
    ld.local.u32 %r0, [%rd0+60]; st.global.u32 [%mine], %r0;)"}),
            words_from(32, [](unsigned t) { return t; }));
}

// Word 0 is the lock and word 1 the count that it guards.
constexpr const char* kLockedIncrement = R"(
  LOCK: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOCK;
  ld.volatile.global.u32 %r1, [%out+4]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%out+4], %r1;
  membar.gl; atom.global.exch.b32 %r2, [%out], 0; bar.sync 0;)";

TEST(Progress, ALockSharedByLanesWarpsAndBlocksCountsEveryThread) {
  EXPECT_EQ(run_both({kLockedIncrement, 64, 3})[1], 192U);
}

TEST(Progress, ALockInsideAWarpDeadlocksOnTheOlderStack) {
  const TestKernel kernel{.body = kLockedIncrement, .options = {.independent_threads = false}};
  EXPECT_THAT(fault_of(kernel, FaultKind::deadlock),
              AllOf(HasSubstr("lanes 0xfffffffe spin at test.ptx:"), HasSubstr("atom.global.cas"),
                    HasSubstr("lanes 0x00000001 wait to reconverge")));
}

TEST(Progress, ALaneThatCountsItsPollsStillLetsItsPartnerRun) {
  EXPECT_EQ(run_both({R"(
    setp.ne.u32 %p0, %t, 0; @%p0 bra SET; mov.u32 %r1, 0;
    WAIT: ld.volatile.global.u32 %r0, [%out+4]; add.u32 %r1, %r1, 1; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT;
    min.u32 %r1, %r1, 1; st.global.u32 [%out], %r1; bra DONE;
    SET: st.volatile.global.u32 [%out+4], 5;
    DONE: )",
                      2}),
            (Words{1, 5}));
}

TEST(Progress, AnEarlyBlockMayWaitForALaterOne) {
  EXPECT_EQ(run_both({R"(
    setp.eq.u32 %p0, %b, 5; mov.u32 %r0, 0; @%p0 bra DONE;
    WAIT: ld.acquire.gpu.global.u32 %r0, [%mine+4]; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT;
    DONE: add.u32 %r0, %r0, 1; st.release.gpu.global.u32 [%mine], %r0;)",
                      1, 6}),
            (Words{6, 5, 4, 3, 2, 1}));
}

TEST(Progress, ASpinOnAFlagThatNobodySetsIsReported) {
  EXPECT_THAT(fault_of({"WAIT: ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;", 64, 3},
                       FaultKind::deadlock),
              AllOf(HasSubstr("block (0,0,0), warp 0 (and 5 more)"), HasSubstr("ld.volatile.global.u32")));
}

TEST(Progress, CountingItsTurnsDoesNotHideASpinUnlessTheCountCanEndIt) {
  const auto counting = [](const std::string& exit) {
    return TestKernel{R"(mov.u32 %r1, 0;
      WAIT: ld.volatile.global.u32 %r0, [%out]; add.u32 %r1, %r1, 1; setp.eq.u32 %p0, %r0, 0;)" +
                          exit + "@%p0 bra WAIT; st.global.u32 [%out], %r1;",
                      1};
  };
  EXPECT_THAT(fault_of(counting(""), FaultKind::deadlock), HasSubstr("endless spin"));
  EXPECT_EQ(run_both(counting("setp.lt.and.u32 %p0, %r1, 5000, %p0;")), Words{5000});
}

TEST(Progress, AnInnerLoopThatAdvancesTheOuterOneIsNoSpin) {
  EXPECT_EQ(run_both({R"(mov.u32 %r1, 0;
    OUTER: mov.u32 %r0, 0;
    INNER: add.u32 %r1, %r1, 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 64; @%p0 bra INNER;
    setp.lt.u32 %p0, %r1, 128000; @%p0 bra OUTER; st.global.u32 [%out], %r1;)",
                      1}),
            Words{128000});
}

TEST(Progress, AllWarpsOfABlockReachTheirFirstLoopBeforeAnyEntersIt) {
  EXPECT_EQ(run_both({R"(ld.global.u32 %r0, [%out]; mov.u32 %r1, 0;
    L: add.u32 %r0, %r0, 1; st.global.u32 [%out], %r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 3; @%p0 bra L;)",
                      128})[0],
            3U);
}

TEST(Progress, ALoopThatChangesNothingIsReported) {
  EXPECT_THAT(fault_of({"L: st.global.u32 [%mine], 1; bar.sync 0; bra L;", 64}, FaultKind::deadlock),
              HasSubstr("endless spin"));
}

TEST(Progress, ALoopWhoseOnlyChangeIsInMemoryIsLeftToFinish) {
  EXPECT_EQ(run_both({R"(
    L: ld.global.u32 %r0, [%out]; add.u32 %r0, %r0, 1; st.global.u32 [%out], %r0;
    setp.lt.u32 %p0, %r0, 60000; mov.u32 %r0, 0; mov.u32 %r1, %r0; @%p0 bra L;)",
                      1}),
            Words{60000});
}

}  // namespace
}  // namespace warpsim::test
