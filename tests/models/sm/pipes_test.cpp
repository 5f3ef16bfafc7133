// Latencies and rates of the arithmetic pipes.
#include <gtest/gtest.h>

#include "sim/config/load.h"
#include "tests/support/rig.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

const std::string kFma = "fma.rn.f32 %f1, %f2, %f3, %f1";
const std::string kDoubleFma = "fma.rn.f64 %fd1, %fd2, %fd3, %fd1";
const std::string kIndependentFma = "fma.rn.f32 %f4, %f1, %f2, %f3";
const std::string kAdd = "add.s32 %r1, %r2, 1";

double lanes(const Rig& rig, const std::string& body, unsigned ops = 1) {
  return 1024.0 * ops / rig.per_turn("block=1024", body);
}

// Over the whole chip, for an instruction of `fmas` multiply-adds a warp.
double tflops(const Rig& rig, const std::string& body, double fmas) {
  const auto blocks = static_cast<unsigned>(rig.number("sm.count"));
  const double cycles = rig.per_turn("block=1024 grid=" + std::to_string(blocks), body, 40);
  return 2 * fmas * 32 * blocks / cycles * rig.number("sm.clock_mhz") / 1e6;
}

std::string mma(const std::string& form, const std::string& a = "{%r0..%r3}", const std::string& b = "{%r4, %r5}") {
  return "mma.sync.aligned." + form + " {%f0..%f3}, " + a + ", " + b + ", {%f0..%f3}";
}
const std::string kHalfMma = mma("m16n8k16.row.col.f32.f16.f16.f32");
const std::string kTf32Mma = mma("m16n8k8.row.col.f32.tf32.tf32.f32");

TEST(Pipes, ADependentOpWaitsForTheFullLatency) {
  EXPECT_EQ(Rig().per_turn("", kFma), 4);
  EXPECT_EQ(Rig().per_turn("", kDoubleFma), 8);
  EXPECT_EQ(Rig("v100", {"fp32.latency=5"}).per_turn("", kFma), 5);
}

TEST(Pipes, AnIntervalAboveTheLatencySetsThePace) { EXPECT_EQ(Rig("v100", {"fp32.lanes=4"}).per_turn("", kFma), 32); }

TEST(Pipes, AV100SmHas64Fp32And64Int32And32Fp64And16SpecialLanes) {
  EXPECT_NEAR(lanes(Rig(), kIndependentFma), 64, 1);
  EXPECT_NEAR(lanes(Rig(), kAdd), 64, 1);
  EXPECT_NEAR(lanes(Rig(), kDoubleFma), 32, 1);
  EXPECT_NEAR(lanes(Rig(), "rsqrt.approx.f32 %f1, %f1"), 16, 1);
  EXPECT_NEAR(lanes(Rig(), "st.shared.f32 [4 * lane], %f1"), 32, 1);
}

TEST(Pipes, Fp32AndInt32IssueSideBySideOnTheV100AndNotOnTheP100) {
  EXPECT_NEAR(lanes(Rig(), kIndependentFma + "\n" + kAdd, 2), 128, 3);
  EXPECT_NEAR(lanes(Rig("p100"), kIndependentFma + "\n" + kAdd, 2), 64, 3);
}

TEST(Pipes, FourWarpsEachHaveASchedulerAndAFifthSharesOne) {
  const std::string independent = "add.f32 %f1, %f2, %f3";
  EXPECT_EQ(Rig().per_turn("block=128", independent), 2);
  EXPECT_EQ(Rig().per_turn("block=160", independent), 4);
}

TEST(Pipes, AnFmaKernelReachesClockTimesLanesTimesTwoOnEveryPreset) {
  for (const std::string& name : preset_names()) {
    const Rig rig(name);
    const double peak = rig.number("sm.count") * rig.number("fp32.lanes") * 2 * rig.number("sm.clock_mhz") / 1e6;
    EXPECT_NEAR(tflops(rig, kIndependentFma, 32), peak, 0.05 * peak) << name;
  }
}

TEST(Pipes, PresetsReachTheirDataSheets) {
  EXPECT_NEAR(tflops(Rig("a100"), kIndependentFma, 32), 19.5, 0.5);
  EXPECT_NEAR(tflops(Rig("rtx3090"), kIndependentFma, 32), 35.6, 1);
  EXPECT_NEAR(tflops(Rig("rtx3090"), kDoubleFma, 32), 35.6 / 64, 0.02);
  EXPECT_NEAR(tflops(Rig("t4"), kIndependentFma, 32), 8.1, 0.25);
  EXPECT_NEAR(tflops(Rig("rtx4090"), kIndependentFma, 32), 82.6, 2.5);
  const LaunchResult result = Rig("a100").run("", kFma);
  EXPECT_NEAR(result.time_ns / static_cast<double>(result.cycles), 0.71, 0.005);
}

TEST(RegisterBanks, ThreeSourcesInOneBankAreSlowerAndTwoAreNot) {
  EXPECT_EQ(Rig().per_turn("", "fma.rn.f32 %f1, %f2, %f4, %f7"), 2);
  EXPECT_EQ(Rig().per_turn("", "fma.rn.f32 %f1, %f2, %f4, %f6"), 3);
  EXPECT_EQ(Rig().per_turn("", "fma.rn.f32 %f1, %f2, %f2, %f6"), 2);
}

TEST(RegisterBanks, AnH100SubCoreReadsTwoRegistersACycleBesidesThoseThatItReuses) {
  const auto cycles = [](const std::string& second) {
    return Rig("h100").per_turn("block=512", "fma.rn.f32 %f0, %f1, %f2, %f3\n" + second) / 8;
  };
  EXPECT_NEAR(cycles("fma.rn.f32 %f4, %f5, %f6, %f7"), 1.5, 0.02);
  EXPECT_NEAR(cycles("fma.rn.f32 %f4, %f1, %f6, %f7"), 1, 0.02);
}

TEST(Pipes, AWideMultiplyKeepsOtherPipesFromIssuingOnTheH100) {
  const std::string body = "mul.wide.u32 %rd1, %r4, 3\n" + repeated(4, kAdd);
  const auto cycles = [&](const char* setting) { return Rig("h100", {setting}).per_turn("block=512", body) / 4; };
  EXPECT_NEAR(cycles("int32.wide_issue_cycles=1"), 8, 0.3);
  EXPECT_NEAR(cycles("int32.wide_issue_cycles=3"), 10, 0.3);
}

TEST(Branches, AGuardWaitsLongerForItsPredicateThanAnOperandDoes) {
  EXPECT_EQ(Rig().per_turn("", "setp.lt.s32 %p1, %r1, 0\nselp.b32 %r1, 1, 2, %p1"), 8);
  EXPECT_EQ(Rig().per_turn("", "setp.lt.s32 %p1, %r1, 0\n@%p1 add.s32 %r1, %r2, 1"), 17);
}

TEST(TensorCores, TheV100Reaches125TflopsOrTwelveTimesAP100) {
  const double v100 = tflops(Rig(), kHalfMma, 16 * 8 * 16);
  EXPECT_NEAR(v100, 125, 3);
  EXPECT_NEAR(v100 / tflops(Rig("p100"), kIndependentFma, 32), 12, 0.6);
}

TEST(TensorCores, TheT4AndTheRtx4090ReachTheirDataSheets) {
  EXPECT_NEAR(tflops(Rig("t4"), kHalfMma, 16 * 8 * 16), 65, 2);
  EXPECT_NEAR(tflops(Rig("rtx4090"), kHalfMma, 16 * 8 * 16), 165, 5);
}

TEST(TensorCores, TheA100Reaches156TflopsOfTf32AndHasItsOtherTypes) {
  const Rig rig("a100");
  EXPECT_NEAR(tflops(rig, kTf32Mma, 16 * 8 * 8), 156, 4);
  EXPECT_NEAR(tflops(rig, kHalfMma, 16 * 8 * 16), 312, 8);
  EXPECT_NEAR(tflops(rig, mma("m16n8k16.row.col.f32.bf16.bf16.f32"), 16 * 8 * 16), 312, 8);
  EXPECT_NEAR(
      tflops(rig, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%fd0, %fd1}, {%fd2}, {%fd3}, {%fd0, %fd1}", 256),
      19.5, 0.5);
}

TEST(TensorCores, TheH100Reaches67TflopsOfFp64WithAllButItsSmallestTile) {
  const auto fp64 = [](const std::string& shape, unsigned multiply_adds) {
    return tflops(Rig("h100"),
                  "mma.sync.aligned." + shape + ".row.col.f64.f64.f64.f64 {%fd0, %fd1}, {%fd2}, {%fd3}, {%fd0, %fd1}",
                  multiply_adds);
  };
  EXPECT_NEAR(fp64("m16n8k8", 16 * 8 * 8), 67, 3);
  EXPECT_NEAR(fp64("m16n8k16", 16 * 8 * 16), 67, 3);
  EXPECT_NEAR(fp64("m8n8k4", 8 * 8 * 4), 33.5, 1.5);
}

TEST(Pipes, Bf16HasHalfTheRateOfFp16OnTheA100AndAllOfItOnTheH100) {
  EXPECT_NEAR(tflops(Rig("a100"), "add.f16x2 %h1, %h2, %h3", 64), 78, 2);
  EXPECT_NEAR(tflops(Rig("a100"), "add.bf16x2 %h1, %h2, %h3", 64), 39, 1);
  EXPECT_NEAR(tflops(Rig("h100"), "add.bf16x2 %h1, %h2, %h3", 64), 134, 3);
}

TEST(Pipes, TheRtx3090ConvertsFp64NoFasterThanItAddsIt) {
  const auto cycles = [](const std::string& instruction) {
    return Rig("rtx3090").per_turn("block=1024", instruction, 10);
  };
  EXPECT_EQ(cycles("cvt.f64.f32 _, %f1"), cycles("add.f64 %fd1, %fd2, %fd3"));
  EXPECT_EQ(cycles("cvt.rn.f32.s32 _, %r1") * 8, cycles("add.f64 %fd1, %fd2, %fd3"));
}

TEST(TensorCores, AGpuWithoutTheUnitRefusesItByName) {
  EXPECT_NE(refusal_of([] { return Rig("p100").run("", kHalfMma); }).find("FP16 tensor cores"), std::string::npos);
  EXPECT_NE(refusal_of([] { return Rig("v100").run("", kTf32Mma); }).find("TF32 tensor cores"), std::string::npos);
}

}  // namespace
}  // namespace warpsim::test
