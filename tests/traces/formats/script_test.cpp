#include "traces/formats/script/script.h"

#include <gmock/gmock.h>

#include "tests/support/scratch.h"
#include "tests/traces/formats/issued.h"

namespace warpsim::formats {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Issued> run(const std::string& body, const std::string& shape = "", std::uint64_t block = 0,
                        unsigned warp = 0) {
  return issued_by(*kernel_from_text("kernel k " + shape + " {\n" + body + "\n}"), block, warp);
}

std::string refusal(const std::string& body, const std::string& shape = "") {
  return refusal_of([&] { run(body, shape); });
}

std::vector<LaneMask> masks(const std::vector<Issued>& issued) {
  std::vector<LaneMask> all(issued.size());
  std::ranges::transform(issued, all.begin(), &Issued::mask);
  return all;
}

TEST(Script, EachInstructionIsOneOpOfItsClass) {
  const std::vector<std::pair<std::string, OpClass>> cases = {
      {"add.s32 %r1, %r2, -1", OpClass::alu},
      {"mad.lo.s32 %r1, %r2, %r3, %r4", OpClass::int_multiply},
      {"mul.wide.s32 %rd1, %r2, 4", OpClass::int_multiply_wide},
      {"fma.rn.f32 %f1, %f2, 0f3F800000, 1.5e-3;", OpClass::fp32},
      {"add.f16x2 %r1, %r2, %r3", OpClass::fp16},
      {"mul.f64 %fd1, %fd2, %fd3", OpClass::fp64},
      {"setp.lt.f32 %p1|%p2, %f1, %f2", OpClass::alu},
      {"rsqrt.approx.f32 %f1, %f2", OpClass::special},
      {"cvt.rn.f32.s32 %f1, %r1", OpClass::convert},
      {"mov.u32 %r1, %tid.x", OpClass::system_register},
      {"mov.u32 %r1, %clock", OpClass::clock},
      {"shfl.sync.down.b32 %r1, %r2, 1, 31, 0xffffffff", OpClass::shuffle},
      {"ld.const.f32 %f1, [0]", OpClass::constant_load},
      {"st.local.f32 [8], %f1", OpClass::store},
      {"atom.global.add.u32 %r1, [0], 1", OpClass::atomic},
      {"red.shared.add.f32 [4 * lane], %f1", OpClass::reduction},
      {"cp.async.cg.shared.global [16 * lane], [1 MiB + 16 * lane], 16", OpClass::async_copy},
      {"cp.async.wait_group 1", OpClass::wait_group},
      {"bar.sync 0", OpClass::barrier},
      {"membar.gl", OpClass::fence},
      {"nanosleep.u32 100", OpClass::sleep},
      {"@!%p1 bra DONE", OpClass::branch},
  };
  for (const auto& [line, kind] : cases) {
    const auto issued = run(line);
    ASSERT_EQ(issued.size(), 1) << line;
    EXPECT_EQ(issued[0].op.kind, kind) << line;
  }
}

TEST(Script, TensorOpsCountTheirMultiplyAdds) {
  const Op op = run("mma.sync.m16n8k16.row.col.f32.f16.f16.f32 {%f0..%f3}, {%r0..%r3}, {%r4, %r5}, {%f0..%f3}")[0].op;
  EXPECT_EQ(op.amount, 16 * 8 * 16);
  EXPECT_EQ(op.detail, static_cast<int>(TensorType::fp16_fp32));
  EXPECT_EQ(op.result_width, 4);
  EXPECT_EQ(op.sources[2], op.result);
  EXPECT_THAT(op.extra_width, ElementsAre(3, 1, 3, 0));
  EXPECT_THAT(refusal("mma.sync.m16n8k8.f32.f32.f32.f32 %f1, %f2"), HasSubstr("no tensor core multiplies"));
}

TEST(Script, ARegistersNumberChoosesItsBankAndPrefixesNeverOverlap) {
  const auto issued = run("fma.f32 %f1, %f2, %f4, %f7\n add.s64 %rd1, %r1, %sum");
  const auto bank = [](Reg reg) { return (reg - general_reg(0)) % 2; };
  EXPECT_EQ(bank(issued[0].op.sources[0]), 0);
  EXPECT_EQ(bank(issued[0].op.sources[1]), 0);
  EXPECT_EQ(bank(issued[0].op.sources[2]), 1);
  EXPECT_NE(issued[0].op.result, issued[1].op.sources[0]);
  EXPECT_EQ(issued[1].op.result_width, 2);
}

TEST(Script, AddressesFollowLaneWarpBlockAndIteration) {
  const auto issued =
      run("repeat 2 as i { repeat 2 { ld.u8 %r1, [1000*block + 100*warp + 10*i + iteration + lane%2] } }",
          "grid=4 block=64", 3, 1);
  ASSERT_EQ(issued.size(), 4);
  EXPECT_EQ(issued[0].addresses[0], 3100);
  EXPECT_EQ(issued[1].addresses[1], 3102);
  EXPECT_EQ(issued[2].addresses[2], 3110);
  EXPECT_EQ(run("ld.global.f32 %f1, [4 * thread]", "grid=4 block=64", 3, 1)[0].record,
            Record::strided(Space::global, 4, kAllLanes, Address{4} * (3 * 64 + 32), 4));
}

TEST(Script, ARegisterInAnAddressIsADependenceWorthZero) {
  const Issued load = run("ld.global.u64 %rd1, [%rd1 + 64]")[0];
  EXPECT_EQ(load.op.sources[0], load.op.result);
  EXPECT_EQ(load.addresses[0], 64);
  EXPECT_THAT(refusal("ld.global.u64 %rd1, [%rd1]"), HasSubstr("registers hold no values"));
}

TEST(Script, AListGivesOneAddressToEachActiveLane) {
  EXPECT_THAT(run("@0b10101 ld.global.f32 %f1, [4 * {7, 1,\n 30}]")[0].addresses, ElementsAre(28, 4, 120));
  EXPECT_THAT(refusal("@0xf ld.global.f32 %f1, [{0, 4}]"), HasSubstr("2 entries but 4 lanes"));
}

TEST(Script, RandomAddressesRepeatFromRunToRunButNotFromIterationToIteration) {
  const std::string body = "repeat 2 { ld.global.u8 %r1, [random(1 MiB)] }";
  EXPECT_EQ(run(body)[0].addresses, run(body)[0].addresses);
  EXPECT_NE(run(body)[0].addresses, run(body)[1].addresses);
}

TEST(Script, DivergentBranchesRunOneAfterTheOther) {
  EXPECT_THAT(masks(run("if lane < 8 { nop } else if lane & 1 == 0 { nop }\n else { nop }\n nop")),
              ElementsAre(0xff, 0x55555500, 0xaaaaaa00, kAllLanes));
  EXPECT_THAT(masks(run("mask 0x0f { repeat lane { nop } }")), ElementsAre(0xe, 0xc, 0x8));
}

TEST(Script, ABodyThatNoLaneChoosesIsSkippedButAPredicatedInstructionIssues) {
  EXPECT_THAT(masks(run("if warp == 1 { nop }\n @(warp == 1) nop", "block=64", 0, 0)), ElementsAre(0));
  EXPECT_THAT(masks(run("if warp == 1 { nop }", "block=40", 0, 1)), ElementsAre(0xff));
}

TEST(Script, RepeatsAreGeneratedAsTheyAreRead) {
  const auto source = kernel_from_text("kernel k { repeat 1_000_000_000 { nop } }");
  Step step;
  EXPECT_EQ(source->start_block({})->next(0, 0, step), Fetch::ready);
  EXPECT_THAT(refusal("repeat 1_000_000_001 { nop }"), HasSubstr("may run 1000000000 iterations"));
  EXPECT_THAT(refusal("repeat 100000 { repeat 100000 { nop } }"), HasSubstr("may run 1000000000 iterations"));
}

TEST(Script, AnErrorShowsTheLineWithACaret) {
  EXPECT_THAT(refusal("  add.f32 %f1, %f2 %f3"),
              "text:2:20: expected ',' or the end of the instruction\n"
              "    add.f32 %f1, %f2 %f3\n"
              "                     ^");
}

TEST(Script, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ad.f32 %f1, %f2", "'ad' is not a PTX instruction"},
      {"ld.shard.f32 %f1, [0]", "'.shard' is not a type or modifier"},
      {"add %f1, %f2", "needs a type"},
      {"ld.global.f32 %f1", "expected an address"},
      {"ld.global.f32 %f1, [lane]", "lane 1's address 0x1 is not a multiple of 4"},
      {"ld.global.f32 %f1, [-4]", "outside"},
      {"ld.global.f32 %f1, [x]", "'x' is not defined"},
      {"ld.global.f32 %f1, [4 / warp]", "divides by zero"},
      {"ld.global.f32 %f1, [4 * iteration]", "'iteration' is not defined"},
      {"ld.global.v2.f32 {%f1, %f3}, [0]", "consecutive"},
      {"ld.global.f32 %f1, [4 KB]", "write KiB"},
      {"repeat 3 { nop", "never closed"},
      {"mask 1 << 32 { nop }", "a mask has 32 bits"},
      {"if " + std::string(100, '(') + "1 { nop }", "nest at most"},
  };
  for (const auto& [body, message] : cases) EXPECT_THAT(refusal(body), HasSubstr(message)) << body;
  EXPECT_THAT(refusal("ld.shared.f32 %f1, [4 * lane]", "shared=124"), HasSubstr("raise shared="));
  EXPECT_EQ(run("ld.shared.f32 %f1, [4 * lane]", "shared=128").size(), 1);
  EXPECT_THAT(refusal("", "gird=2"), HasSubstr("one of: grid=, block="));
  EXPECT_THAT(refusal_of([] { parse_script("wtrace 2\n", "t"); }), HasSubstr("t:1:8: this trace has version 2"));
}

TEST(Script, LetterCaseTabsAndCommentsChangeNothing) {
  const auto source =
      kernel_from_text("# title\nKERNEL k GRID = (2, 1)\tBlock=32 // two\n{\tLD.Global.F32 %F1,[ 1kib ] ; }");
  EXPECT_EQ(issued_by(*source).at(0).addresses[0], 1024);
}

TEST(Script, CopiesStreamsAndKernelsKeepTheirOrder) {
  const Trace trace = parse_script(R"(
    let n = 1 KiB
    buffer x 4 * n
    copy host_to_device bytes=4 * n to=x stream=1
    kernel a grid=2,3 block=64 stream=1 { ld.global.f32 %f1, [x] }
    sync
    launch a)",
                                   "t");
  ASSERT_EQ(trace.calls.size(), 4);
  const auto& copy = std::get<CopyCall>(trace.calls[0]);
  EXPECT_EQ(copy.bytes, 4096);
  EXPECT_EQ(issued_by(*listed_source(trace.launches[0].listed()))[0].addresses[0], copy.destination);
  EXPECT_EQ(std::get<LaunchCall>(trace.calls[1]).stream, 1);
  EXPECT_EQ(std::get<LaunchCall>(trace.calls[3]).launch, 0);
  EXPECT_EQ(trace.launches[0].shape.grid, (Dim3{2, 3, 1}));
}

}  // namespace
}  // namespace warpsim::formats
