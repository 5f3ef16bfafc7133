#include <gmock/gmock.h>

#include "tests/support/scratch.h"
#include "tests/traces/exec/arithmetic/snippet.h"

namespace warpsim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Integer, DivisionAndRemainderAgreeWithTheHost) {
  const Words a = random_words(1024, 1);
  const Words b = random_words(1024, 2);
  const Words quotients = run_snippet("div.s32 %rd, %ra, %rb", a, b);
  const Words rests = run_snippet("rem.u32 %rd, %ra, %rb", a, b);
  const Words wide = run_snippet("rem.u64 %ld, %la, %lb", a, b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto divisor = static_cast<std::int32_t>(b[i]);
    if (divisor == 0) continue;
    EXPECT_EQ(quotients[i], static_cast<std::uint32_t>(std::int64_t{static_cast<std::int32_t>(a[i])} / divisor));
    EXPECT_EQ(rests[i], static_cast<std::uint32_t>(a[i]) % static_cast<std::uint32_t>(b[i]));
    EXPECT_EQ(wide[i], a[i] % b[i]);
  }
}

TEST(Integer, DivisionNeverTrapsTheHost) {
  EXPECT_EQ(value_of("div.u32 %rd, %ra, %rb", 7, 0), 0xffffffff);
  EXPECT_EQ(value_of("rem.s64 %ld, %la, %lb", 7, 0), ~0ULL);
  EXPECT_EQ(value_of("div.s64 %ld, %la, %lb", 1ULL << 63, ~0ULL), 1ULL << 63);
}

TEST(Integer, AShiftByTheWidthOrMoreLeavesOnlyTheSign) {
  EXPECT_THAT(run_snippet("shl.b32 %rd, %ra, %rb", {1, 1}, {31, 32}), ElementsAre(0x80000000, 0));
  EXPECT_THAT(run_snippet("shr.u64 %ld, %la, %rb", {~0ULL, ~0ULL}, {63, 64}), ElementsAre(1, 0));
  EXPECT_THAT(run_snippet("shr.s16 %hd, %ha, %rb", {0x8000, 0x8000}, {14, 300}), ElementsAre(0xfffe, 0xffff));
}

TEST(Integer, AFieldPastTheTopBitIsFilledWithItsSign) {
  EXPECT_EQ(value_of("bfe.s32 %rd, %ra, 28, 8", 0x90000000), 0xfffffff9);
  EXPECT_EQ(value_of("bfe.u32 %rd, %ra, 28, 8", 0x90000000), 9);
  EXPECT_EQ(value_of("bfe.s32 %rd, %ra, 28, 0", 0x90000000), 0);
}

TEST(Integer, EachLaneHasItsOwnCarry) {
  EXPECT_THAT(run_snippet("add.cc.u64 %word, %la, %lb; addc.u32 %rd, 5, 0", {~0ULL, ~0ULL}, {0, 1}), ElementsAre(5, 6));
  EXPECT_THAT(run_snippet("sub.cc.u32 %r0, %ra, %rb; subc.u32 %rd, 5, 0", {3, 3}, {3, 4}), ElementsAre(5, 4));
}

TEST(Integer, BitsAboveASixteenBitValueDoNotShow) {
  EXPECT_EQ(value_of("add.u16 %ha, %ha, %hb; setp.eq.u16 %p, %ha, 0; selp.u32 %rd, 1, 0, %p", 0xffff, 1), 1);
  EXPECT_EQ(value_of("mul.lo.u16 %ha, %ha, %hb; shr.u16 %hd, %ha, 8", 0x1234, 0x100), 0x34);
}

TEST(Integer, AGuardedInstructionKeepsTheOtherLanes) {
  EXPECT_THAT(run_snippet("mov.b64 %ld, 9; setp.ne.u32 %p, %ra, 0; @!%p mul.wide.s32 %ld, %rb, -2", {0, 1}, {1, 1}),
              ElementsAre(-2ULL, 9));
}

TEST(Integer, BothResultsOfAComparisonCombineWithTheThirdPredicate) {
  const char* snippet =
      "setp.ne.u32 %q, %rc, 0; setp.lt.and.s32 %p|%q, %ra, %rb, !%q; selp.u32 %rd, 1, 0, %p; @%q add.u32 %rd, %rd, 2";
  EXPECT_THAT(run_snippet(snippet, {1, 2, 1}, {2, 1, 2}, {0, 0, 1}), ElementsAre(1, 2, 0));
}

TEST(Integer, VideoInstructionsSaturateEachByte) {
  EXPECT_EQ(value_of("vadd4.u32.u32.u32.sat %rd, %ra, %rb, %rc", 0x01fe80ff, 0x01018001), 0x02ffffff);
  EXPECT_EQ(value_of("vabsdiff4.u32.u32.u32.add %rd, %ra, %rb, %rc", 0x01020304, 0x04030201, 100), 108);
}

TEST(Integer, AnUnknownFormIsRefusedWithItsText) {
  EXPECT_THAT(refusal_of([] { return value_of("mul.s32 %rd, %ra, %rb", 0); }), HasSubstr("needs .lo, .hi or .wide"));
  EXPECT_THAT(refusal_of([] { return value_of("add.sat.u32 %rd, %ra, %rb", 0); }), HasSubstr(".sat is not supported"));
  EXPECT_THAT(refusal_of([] { return value_of("popc.b16 %rd, %ha", 0); }), HasSubstr("no type .b16"));
  EXPECT_THAT(refusal_of([] { return value_of("add.s32 %rd, %ra", 0); }), HasSubstr("takes 3 operands"));
}

}  // namespace
}  // namespace warpsim::test
