// Which instructions lowering chooses. The expectations are what ptxas 13 emits for the same PTX.
#include <gmock/gmock.h>

#include "tests/traces/ptx/kernels.h"

namespace warpsim::ptx::test {
namespace {

const std::string kLoad = "ld.global.f32 %f0, [%rd0]; ld.global.f32 %f1, [%rd0+4];";
const std::string kStore = "st.global.f32 [%rd0], %f0;";
const std::string kFma = "fma.rn.f32 %f0, %f0, %f0, %f1;";

std::size_t count_in(const std::string& body, std::string_view opcode, unsigned architecture = kHopper) {
  return count_of(*lowered(kLoad + body + kStore, architecture), opcode);
}

TEST(Selection, MovesAndAddressOffsetsCostNothing) {
  const std::string folded =
      "mov.b64 %rd3, %rd0; add.s64 %rd4, %rd3, 64; cvta.to.global.u64 %rd5, %rd4; st.global.f32 [%rd5], %f1;";
  EXPECT_EQ(count_in(folded, ""), count_in("st.global.f32 [%rd0+64], %f1;", ""));
}

TEST(Selection, AProductJoinsASumUnlessARoundingIsNamed) {
  EXPECT_EQ(count_in("mul.f32 %f2, %f0, %f1; add.f32 %f0, %f2, %f1;", "FFMA"), 1U);
  EXPECT_EQ(count_in("mul.rn.f32 %f2, %f0, %f1; add.f32 %f0, %f2, %f1;", "FFMA"), 0U);
}

TEST(Selection, SignChangesFoldIntoTheirReaders) {
  EXPECT_EQ(count_in("neg.f32 %f2, %f0; abs.f32 %f3, %f1; mul.f32 %f0, %f2, %f3;", "FADD"), 0U);
  EXPECT_EQ(count_in("neg.f32 %f0, %f0;", "FADD"), 1U);
}

TEST(Selection, LogicOfThreeInputsIsOneInstruction) {
  const std::string three = "and.b32 %r3, %f0, %f1; not.b32 %r4, %r3; xor.b32 %f0, %r4, %r0;";
  EXPECT_EQ(count_in(three, "LOP3"), 1U);
  EXPECT_EQ(count_in(three + "or.b32 %f0, %f0, %r1;", "LOP3"), 2U);
}

TEST(Selection, HopperLoadsTheConstantsThatVoltaReadsInPlace) {
  EXPECT_EQ(count_in("mul.f32 %f0, %f0, %r1;", "ULDC", kVolta) + count_in("", "LDC", kVolta), 0U);
  EXPECT_EQ(count_in("mul.f32 %f0, %f0, %r1;", "ULDC"), count_in("", "ULDC") + 1);
}

TEST(Selection, WorkThatAllLanesShareGoesToTheUniformDatapath) {
  const std::string body = "mul.lo.s32 %r3, %r1, %r1; add.f32 %f0, %f0, %r3;";
  EXPECT_EQ(count_in(body, "UIMAD"), 1U);
  EXPECT_EQ(count_in(body, "UIMAD", kVolta), 0U);
}

TEST(Selection, DivisionIsASequenceUnlessItMayBeRough) {
  EXPECT_EQ(count_in("div.rn.f32 %f0, %f0, %f1;", "") - count_in("add.f32 %f0, %f0, %f1;", ""), 9U);
  EXPECT_EQ(count_in("div.approx.ftz.f32 %f0, %f0, %f1;", "") - count_in("add.f32 %f0, %f0, %f1;", ""), 1U);
}

TEST(Selection, AQuotientAndItsRemainderShareTheReciprocal) {
  EXPECT_EQ(count_in("div.u32 %r3, %f0, %f1; rem.u32 %r4, %f0, %f1; add.u32 %f0, %r3, %r4;", "MUFU.RCP"), 1U);
}

TEST(Selection, OlderGpusGetSequencesForWhatTheyLack) {
  const std::string body = "redux.sync.add.s32 %f0, %f0, -1;";
  EXPECT_EQ(count_in(body, "REDUX"), 1U);
  EXPECT_EQ(count_in(body, "SHFL", kVolta), 5U);
  EXPECT_EQ(count_in("mul.lo.s32 %f0, %f0, %f1;", "XMAD", 60), count_in("", "XMAD", 60) + 3);
  EXPECT_EQ(count_in("mul.lo.s32 %f0, %f0, %f1;", "IMAD", 60), 0U);
}

TEST(Selection, AdjacentSharedLoadsAreWidenedOnlyIfAligned) {
  const auto loads = [](int scale) {
    return lowered("mad.lo.s32 %r3, %r0, " + std::to_string(scale) + ", %r2;" +
                   repeated("ld.shared.f32 %f1, [%r3+#]; add.f32 %f0, %f0, %f1;", 4) + kStore);
  };
  EXPECT_EQ(count_of(*loads(16), "LDS"), 1U);
  EXPECT_EQ(ops_of(*loads(16))[first_of(*loads(16), "LDS.128")].amount, 16U);
  EXPECT_EQ(count_of(*loads(8), "LDS.64"), 2U);
  EXPECT_EQ(count_of(*loads(4), "LDS"), 4U);
}

TEST(Selection, OnlyAnAtomicToOneAddressIsAggregated) {
  EXPECT_EQ(count_in("red.global.add.u32 [%rd1], 1;", "POPC"), 1U);
  EXPECT_EQ(count_in("red.global.add.u32 [%rd0], 1;", "POPC"), 0U);
}

TEST(Selection, ShortBranchesArePredicatedAndLongOnesReconverge) {
  const auto branch = [](unsigned length) {
    return "setp.lt.u32 %p0, %r0, 5; @%p0 bra over;" + repeated(kFma, length) + "over:";
  };
  EXPECT_EQ(count_in(branch(7), "BRA"), 0U);
  EXPECT_EQ(count_in(branch(9), "BRA"), 1U);
  EXPECT_EQ(count_in(branch(9), "BSYNC"), 1U);
  EXPECT_EQ(count_in("setp.lt.u32 %p0, %r1, 5; @%p0 bra over;" + repeated(kFma, 9) + "over:", "BSYNC"), 0U);
}

std::string loop(const std::string& body, const std::string& bound) {
  return "mov.u32 %r3, 0; again:" + body + "add.s32 %r3, %r3, 1; setp.lt.s32 %p0, %r3, " + bound + "; @%p0 bra again;";
}

TEST(Selection, ShortLoopsAreUnrolledByFourTwoAndOne) {
  EXPECT_EQ(count_in(loop(repeated(kFma, 16), "%r1"), "FFMA"), 7U * 16);
  EXPECT_EQ(count_in(loop(repeated(kFma, 20), "%r1"), "FFMA"), 20U);
  EXPECT_EQ(count_in(loop(".pragma \"nounroll\";" + kFma, "%r1"), "FFMA"), 1U);
}

TEST(Selection, ALoopWithAPredicatedSideIsUnrolledUnlessItStoresOrItsStepIsThere) {
  const std::string test = "setp.lt.f32 %p1, %f0, %f1; @%p1 bra over;" + kFma;
  EXPECT_EQ(count_in(loop(test + "over:", "%r1"), "FFMA"), 4U);
  EXPECT_EQ(count_in(loop(test + kStore + "over:", "%r1"), "FFMA"), 1U);
  const std::string uneven = "mov.u32 %r3, 0; again:" + test + "add.s32 %r3, %r3, 1; over:";
  EXPECT_EQ(count_in(uneven + "setp.lt.s32 %p0, %r3, %r1; @%p0 bra again;", "FFMA"), 1U);
}

TEST(Selection, TheCorrectionsOfAQuotientWaitForTheirPredicatesAsGuards) {
  const auto kernel = lowered("div.u32 %r3, %r0, %r1; st.global.u32 [%rd0], %r3;");
  EXPECT_EQ(std::ranges::count_if(ops_of(*kernel), [](const Op& op) { return op.guard != kNoReg; }), 4);
}

TEST(Selection, AShortLoopOfKnownLengthDisappears) {
  EXPECT_EQ(count_in(loop(kFma, "30"), "FFMA"), 30U);
  EXPECT_EQ(count_in(loop(kFma, "30"), "BRA"), 0U);
}

TEST(Selection, AWmmaProductKeepsItsMultiplyAddsOnEveryGpu) {
  const std::string registers = "{%r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15}";
  const std::string sums = "{%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7}";
  const std::string body = "wmma.load.a.sync.aligned.row.m16n16k16.global.f16 " + registers + ", [%rd1], 16;" +
                           "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 " + sums + "," + registers + "," +
                           registers + "," + sums + "; wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%rd1], " +
                           sums + ", 16;";
  for (const auto& [architecture, ops] : {std::pair(kVolta, 16U), {75U, 4U}, {kHopper, 2U}}) {
    const auto kernel = lowered(body, architecture);
    ASSERT_EQ(count_of(*kernel, "HMMA"), ops);
    EXPECT_EQ(ops_of(*kernel)[first_of(*kernel, "HMMA")].amount * ops, 16U * 16 * 16);
  }
}

TEST(Selection, DebugCodeIsNotOptimised) {
  std::string text =
      kernel_text(kLoad + "mul.f32 %f2, %f0, %f1; add.f32 %f0, %f2, %f1; mul.f32 %f9, %f0, %f0;" + kStore);
  text.insert(text.find("sm_90") + 5, ", debug");
  EXPECT_EQ(count_of(*lower(program_of(text), {kHopper}), "FMUL"), 2U);
}

TEST(Selection, AnUnknownInstructionShowsInTheListing) {
  EXPECT_THAT(listing(*lowered("frobnicate.b32 %r3, %r0;")), testing::ContainsRegex("UNKNOWN.* 10: frobnicate"));
}

}  // namespace
}  // namespace warpsim::ptx::test
