// Spellings that one toolkit or another emits, and that stop a whole module in a reader that lacks them.
#include <gmock/gmock.h>

#include "tests/traces/exec/kernel_rig.h"

namespace warpsim::test {
namespace {

TEST(Spellings, OldAndNewOnesRunInOneKernel) {
  const Words words = run_both({.body = R"(
    .loc 1 2 3
    ldu.global.u32 %r0, [ %out + 0 ];
    barrier.cta.sync 0;
    shf.l.wrap.b32 %r1, %r0, %t, 4;
    add.cc.u32 %r2, %r0, %r0;
    addc.u32 %r1, %r1, 0;
    shfl.sync.down.b32 %r3|%p1, %r1, 1, 31, -1;
    @!%p1 mov.u32 %r3, 7;
    st.global.b32 [ %mine + 0 ], { %r3 };)",
                                .declarations = ".file 1 \"a.cu\"\n.section .debug_str { .b8 0 }",
                                .initial = {0x80000000}});
  EXPECT_EQ(words, words_from(32, [](unsigned lane) { return lane == 31 ? 7 : (lane + 1) * 16 + 8 + 1; }));
}

TEST(Spellings, ASumOrAnIndexMustBeAnIntegerSource) {
  const auto refusal = [](const std::string& body) -> std::string {
    try {
      run_functionally({.body = body, .declarations = ".global .u32 table[2];"});
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(refusal("add.u32 %r0, %r1 + 1, %r2; ld.global.u32 %r0, table[%r1 + 1]; mov.u32 %r0, %envreg31;"), "");
  EXPECT_THAT(refusal("add.u32 %r0 + 1, %r1, %r2;"), testing::HasSubstr("not a sum"));
  EXPECT_THAT(refusal("add.f32 %f0, %f1 + 1, %f2;"), testing::HasSubstr("must be an integer register"));
  EXPECT_THAT(refusal("ld.global.u32 %r0, table[%f0];"), testing::HasSubstr("must be an integer register"));
  EXPECT_THAT(refusal("mov.u32 %r0, %envreg32;"), testing::HasSubstr("%envreg32 is not supported"));
}

}  // namespace
}  // namespace warpsim::test
