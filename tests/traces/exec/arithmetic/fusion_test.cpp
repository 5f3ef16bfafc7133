// Pairs of instructions that the decoder joins, and products that it turns into shifts.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/traces/exec/arithmetic/snippet.h"

namespace warpsim::test {
namespace {

class Fusion : public testing::Test {
 protected:
  template <typename Expected>
  void expect(const std::string& snippet, Expected expected) const {
    const Words results = run_snippet(".reg .b64 %t;\n" + snippet, a_, b_);
    for (std::size_t i = 0; i < results.size(); ++i) ASSERT_EQ(results[i], expected(a_[i], b_[i])) << snippet;
  }

 private:
  Words a_ = random_words(256, 1), b_ = random_words(256, 2);
};

TEST_F(Fusion, AProductAndASumGiveWhatTheyWouldApart) {
  using Word = std::uint64_t;
  for (const std::int64_t factor : {-4, 0, 1, 4, 12, 1 << 30}) {
    expect(fmt::format("mul.wide.s32 %t, %ra, {}; add.s64 %ld, %lb, %t", factor),
           [&](Word a, Word b) { return static_cast<Word>(static_cast<std::int32_t>(a) * factor) + b; });
    expect(fmt::format("mul.wide.u32 %t, %ra, {}; add.s64 %ld, %t, %lb", factor), [&](Word a, Word b) {
      return Word{static_cast<std::uint32_t>(a)} * static_cast<std::uint32_t>(factor) + b;
    });
    expect(fmt::format("mul.lo.s32 %r0, %ra, {}; add.s32 %rd, %r0, -7", factor),
           [&](Word a, Word) { return (a * factor - 7) & 0xffffffff; });
  }
  for (const unsigned count : {0U, 2U, 30U, 31U, 32U, 63U}) {
    expect(fmt::format("shl.b64 %t, %la, {}; add.s64 %ld, %lb, %t", count),
           [&](Word a, Word b) { return (a << count) + b; });
    expect(fmt::format("shl.b32 %r0, %ra, {}; add.s32 %rd, %rb, %r0", count),
           [&](Word a, Word b) { return ((a << count) + b) & 0xffffffff; });
  }
}

TEST_F(Fusion, AProductThatIsReadAgainOrGuardedIsKept) {
  using Word = std::uint64_t;
  expect("shl.b64 %t, %la, 2; add.s64 %ld, %t, %t", [](Word a, Word) { return 8 * a; });
  expect("shl.b64 %t, %la, 2; add.s64 %ld, %lb, %t; sub.s64 %ld, %ld, %t", [](Word, Word b) { return b; });
  expect("mov.b64 %t, 1; setp.lt.u64 %p, %la, %lb; @%p shl.b64 %t, %la, 2; add.s64 %ld, %lb, %t",
         [](Word a, Word b) { return (a < b ? 4 * a : 1) + b; });
}

TEST_F(Fusion, SmallAndLargeAddendsKeepTheirSign) {
  for (const std::int64_t addend : {-0x80000001LL, -0x80000000LL, 0x7fffffffLL, 0x80000000LL}) {
    expect(fmt::format("add.s64 %ld, %la, {}", addend), [&](std::uint64_t a, std::uint64_t) { return a + addend; });
  }
}

}  // namespace
}  // namespace warpsim::test
