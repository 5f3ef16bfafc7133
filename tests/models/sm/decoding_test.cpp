// What an op waits for once its registers are planned, and that reading a stream ahead changes nothing.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "models/sm/decode/scoreboard.h"
#include "tests/support/rig.h"
#include "traces/formats/script/script.h"

namespace warpsim::test {
namespace {

Op op_of(OpClass kind, unsigned result, const std::vector<unsigned>& sources = {}) {
  Op op{.kind = kind, .result_width = 1, .result = general_reg(result)};
  for (std::size_t index = 0; index < sources.size(); ++index) op.sources[index] = general_reg(sources[index]);
  return op;
}

class Planning : public testing::Test {
 protected:
  PlannedOp plan(const Op& op) { return scoreboard_.plan(op, timings_[op.kind].pipe, timings_); }
  std::uint8_t load(unsigned result) { return plan(op_of(OpClass::load, result)).result; }

 private:
  PipeTimings timings_{Rig().config};
  Scoreboard scoreboard_;
};

TEST_F(Planning, OpsInBetweenShortenTheStallForAFixedResult) {
  plan(op_of(OpClass::fp64, 0));
  plan(op_of(OpClass::alu, 2));
  const PlannedOp user = plan(op_of(OpClass::fp32, 3, {0}));
  EXPECT_EQ(cycle_of(user.delay), 7U);
  EXPECT_EQ(reason_of(user.delay), Stall::dependency);
  EXPECT_EQ(cycle_of(plan(op_of(OpClass::alu, 4, {0})).delay), 1U);
}

TEST_F(Planning, OnlyTheFirstReaderOfALoadWaitsForItsSlot) {
  const std::uint8_t slot = load(0);
  EXPECT_EQ(plan(op_of(OpClass::alu, 1, {2})).waits[0], 0);
  EXPECT_EQ(plan(op_of(OpClass::alu, 1, {0})).waits[0], slot);
  EXPECT_EQ(plan(op_of(OpClass::alu, 3, {0})).waits[0], 0);
  EXPECT_EQ(load(5), slot);
}

TEST_F(Planning, OverwritingARegisterWaitsForItsLoad) {
  const std::uint8_t slot = load(0);
  EXPECT_EQ(plan(op_of(OpClass::alu, 0)).waits[0], slot);
}

TEST_F(Planning, AWideOperandWaitsForEachOfItsRegistersAndNoOther) {
  for (unsigned reg = 0; reg < 5; ++reg) load(reg);
  Op store{.kind = OpClass::store, .sources = {general_reg(0)}, .extra_width = {3}};
  const PlannedOp planned = plan(store);
  EXPECT_EQ(planned.waits, (std::array<std::uint8_t, 2>{1, 2}));
  EXPECT_EQ(planned.more_waits, 0b11000U);
}

TEST_F(Planning, WithEverySlotTakenALoadWaitsForTheOldest) {
  for (unsigned reg = 1; reg < kResultSlots; ++reg) ASSERT_EQ(plan(op_of(OpClass::load, reg)).waits[0], 0);
  const PlannedOp one_more = plan(op_of(OpClass::load, kResultSlots));
  EXPECT_EQ(one_more.waits[0], 1);
  EXPECT_EQ(one_more.result, 1);
}

TEST(Decoding, AnOpWaitsForTheLastOfThreeLoads) {
  const auto cycles = [](const std::string& last_source) {
    return Rig()
        .run("shared=128",
             "ld.shared.f32 %f1, [0]\nld.shared.f32 %f2, [0]\nld.global.f32 %f3, [0]\nfma.rn.f32 %f4, %f1, %f2, " +
                 last_source + "\nnanosleep.u32 1000")
        .cycles;
  };
  EXPECT_NEAR(static_cast<double>(cycles("%f3") - cycles("%f5")), 1029 - 19, 5);
}

// Gives each step only when the warp has reached it.
class StepByStep final : public KernelSource {
 public:
  explicit StepByStep(std::shared_ptr<KernelSource> inner) : inner_(std::move(inner)) {}
  [[nodiscard]] const LaunchShape& shape() const override { return inner_->shape(); }
  void begin(const MachineView& machine) override { inner_->begin(machine); }
  [[nodiscard]] std::span<const Site> sites() const override { return inner_->sites(); }
  std::unique_ptr<BlockStream> start_block(const BlockPlace& place) override {
    return std::make_unique<Stream>(inner_->start_block(place));
  }

 private:
  struct Stream final : BlockStream {
    explicit Stream(std::unique_ptr<BlockStream> stream) : inner(std::move(stream)) {}
    Fetch next(unsigned warp, Cycle now, Step& step) override { return inner->next(warp, now, step); }
    std::unique_ptr<BlockStream> inner;
  };
  std::shared_ptr<KernelSource> inner_;
};

TEST(Decoding, WhereABatchOfStepsEndsChangesNoResult) {
  const std::string body = repeated(40, R"(
    ld.global.f32 %f1, [4 * random(100000)]
    if warp % 2 == iteration % 2 { rsqrt.approx.f32 %f3, %f4 }
    fma.rn.f32 %f2, %f1, %f3, %f5
    st.shared.f32 [8 * tid], %f2
    bar.sync 0
    ld.shared.f32 %f4, [4 * tid]
    bra NEXT
    st.global.f32 [4 * thread], %f4)");
  for (const std::string sub_cores : {"2", "4", "8"}) {
    const Rig rig("v100", {"sm.count=2", "sm.sub_cores=" + sub_cores});
    const std::string shape = "grid=20 block=256 shared=2048";
    Engine engine(rig.config, {.threads = 1});
    engine.submit(
        std::make_shared<StepByStep>(formats::kernel_from_text(fmt::format("kernel k {} {{\n{}}}", shape, body))), {});
    const LaunchResult stepped = engine.advance().at(0);
    const LaunchResult batched = rig.run(shape, body);
    EXPECT_EQ(stepped.cycles, batched.cycles) << sub_cores;
    EXPECT_EQ(stepped.counters, batched.counters) << sub_cores;
    EXPECT_EQ(stepped.site_stats, batched.site_stats) << sub_cores;
  }
}

}  // namespace
}  // namespace warpsim::test
