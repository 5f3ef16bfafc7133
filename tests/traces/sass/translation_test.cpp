// The values that machine code gives. tests/conformance compares far more of them with a card.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/scratch.h"
#include "tests/traces/sass/listing_rig.h"
#include "traces/ptx/program.h"

namespace warpsim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

template <typename Value>
std::vector<std::uint32_t> by_lane(Value value) {
  std::vector<std::uint32_t> words;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) words.push_back(value(lane));
  return words;
}

std::string fault_in(const std::string& lines) {
  try {
    lane_results(lines);
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return "";
}

TEST(MachineValues, ThreeTermsCarryIntoTheUpperWord) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const std::uint64_t a = random(), b = trial == 0 ? 0 : random(), c = random();
    std::string lines;
    for (unsigned reg = 6; const std::uint64_t value : {a, b, c}) {
      lines += fmt::format("MOV R{}, {:#x}\nMOV R{}, {:#x}\n", reg, value & 0xffffffff, reg + 1, value >> 32);
      reg += 2;
    }
    EXPECT_THAT(lane_results(lines + "IADD3 R5, P0, P1, R6, -R8, R10\nIADD3.X R4, R7, ~R9, R11, P0, P1"),
                Each((a - b + c) >> 32));
  }
}

TEST(MachineValues, AShiftOfAPairClampsOrWrapsItsCount) {
  const auto shifted = [](const std::string& form, unsigned count) {
    return lane_results(fmt::format("MOV R6, 0x80000001\nSHF.{} R4, R6, {:#x}, R6", form, count)).front();
  };
  EXPECT_EQ(shifted("R.U64", 63), 1U);
  EXPECT_EQ(shifted("R.U64", 64), 0U);
  EXPECT_EQ(shifted("R.S64", 64), 0xffffffffU);
  EXPECT_EQ(shifted("R.W.U64", 64), 0x80000001U);
}

TEST(MachineValues, APairFollowsAWriteOfOneHalfInSomeLanes) {
  EXPECT_EQ(lane_results(R"(
    MOV R5, 0x1
    IMAD.WIDE.U32 R6, R0, R5, RZ
    ISETP.GE.U32.AND P0, PT, R0, 0x10, PT
    @P0 MOV R7, 0x3
    IMAD.WIDE.U32 R8, R5, R5, R6
    IADD3 R4, R8, R9, RZ)"),
            by_lane([](unsigned lane) { return lane + 1 + (lane >= 16 ? 3 : 0); }));
}

constexpr const char* kPartWays = R"(
    ISETP.GE.U32.AND P0, PT, R0, 0x8, PT
    BSSY B0, `(.after)
    @P0 BRA `(.meet)
    {}
  .meet:
    BSYNC B0
  .after:
    VOTE.ANY R4, PT, PT)";

TEST(MachineDivergence, LanesMeetAtTheirBarrierUnlessTheyBreakOrYield) {
  const auto apart = by_lane([](unsigned lane) { return lane < 8 ? 0xffU : ~0xffU; });
  EXPECT_THAT(lane_results(fmt::format(kPartWays, "NOP")), Each(kAllLanes));
  EXPECT_EQ(lane_results(fmt::format(kPartWays, "BREAK B0\nBRA `(.after)")), apart);
  EXPECT_EQ(lane_results(fmt::format(kPartWays, "YIELD\nYIELD")), apart);
}

TEST(MachineDivergence, LanesThatGatherAmongThemselvesDoNotReleaseOthers) {
  EXPECT_THAT(lane_results(R"(
    ISETP.GE.U32.AND P0, PT, R0, 0x10, PT
    ISETP.GE.U32.AND P1, PT, R0, 0x18, PT
    @P0 BRA `(.upper)
  .all:
    WARPSYNC 0xffffffff
    VOTE.ANY R4, PT, PT
    BRA `(.end)
  .upper:
    @P1 BRA `(.among)
    NOP
  .among:
    WARPSYNC 0xffff0000
    BRA `(.all)
  .end:)"),
              Each(kAllLanes));
}

TEST(MachineCalls, AFunctionReturnsToEachOfItsCallers) {
  EXPECT_THAT(lane_results(R"(
    MOV R20, 0x60
    CALL.REL.NOINC `(.twice_plus_one)
    MOV R20, 0x80
    CALL.REL.NOINC `(.twice_plus_one)
    BRA `(.end)
  .twice_plus_one:
    IADD3 R4, R4, 0x1, R4
    RET.REL.NODEC R20 `(saxpy)
  .end:)"),
              Each(3U));
}

TEST(MachineRefusals, AnUnknownInstructionStopsOnlyAWarpThatReachesIt) {
  const std::string guarded = "ISETP.GE.U32.AND P0, PT, R0, {:#x}, PT\n@P0 FROB.X R4, R4";
  EXPECT_EQ(fault_in(fmt::format(fmt::runtime(guarded), 32)), "");
  EXPECT_THAT(fault_in(fmt::format(fmt::runtime(guarded), 31)),
              testing::AllOf(HasSubstr("cannot execute `@P0 FROB.X R4, R4`"), HasSubstr("test.cubin, at 0x0050")));
}

TEST(MachineRefusals, NoModifierOperandOrDriverWordIsIgnored) {
  EXPECT_THAT(fault_in("FADD.NEW R4, R4, R4"), HasSubstr(".NEW is not supported"));
  EXPECT_THAT(fault_in("FADD R4, R4, R4, R4"), HasSubstr("more operands"));
  EXPECT_EQ(fault_in("MOV R4, c[0x0][0x104]"), "");  // %envreg31
  EXPECT_THAT(fault_in("MOV R4, c[0x0][0x108]"), HasSubstr("c[0x0][0x108] is not known"));
}

TEST(MachineText, ReadsBackAsTheSameCodeOrIsRefused) {
  const auto program = ptx::build_program(module_of("FADD R4, R4, 1 # stall=4"), "saxpy");
  std::string text = program->module->text;
  EXPECT_EQ(ptx::parse_module(text, "again").listing, program->module->listing);
  EXPECT_THAT(program->module->listing, HasSubstr("/*0040*/  FADD R4, R4, 1 ;"));
  text.replace(text.find("//@ fp32"), 8, "//@ load");
  EXPECT_THAT(refusal_of([&] { return ptx::parse_module(text, "again"); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace warpsim::test
