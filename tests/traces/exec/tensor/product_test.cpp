#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/scratch.h"
#include "tests/traces/exec/arithmetic/snippet.h"
#include "traces/exec/tensor/planes.h"

namespace warpsim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

Words in_every_lane(std::uint64_t word, std::size_t threads = kWarpSize) { return Words(threads, word); }

TEST(Product, Tf32KeepsTenBitsOfFraction) {
  const auto four_times = [](float value) {
    return run_snippet(
        "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%rd, _, _, _}, {%ra, %ra}, {%rb}, {%rc, %rc, %rc, %rc}",
        in_every_lane(bits(value)), in_every_lane(bits(1.0F)));
  };
  EXPECT_THAT(four_times(1 + 0x1p-10F), Each(bits(4 + 0x1p-8F)));
  EXPECT_THAT(four_times(1 + 0x1.ffp-11F), Each(bits(4.0F)));
}

TEST(Product, AnIntegerProductIsOfRowsOfAAndColumnsOfB) {
  const Words a = random_words(kWarpSize, 1);
  const Words b = random_words(kWarpSize, 2);
  const Words d =
      run_snippet("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {_, %rd}, {%ra}, {%rb}, {%lane, %lane}", a, b);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    auto sum = static_cast<int>(lane);
    for (unsigned k = 0; k < 16; ++k) {
      const auto byte = [k](const Words& factor, unsigned line) { return factor[4 * line + k / 4] >> (k % 4 * 8); };
      sum += static_cast<std::int8_t>(byte(a, lane / 4)) * static_cast<std::uint8_t>(byte(b, lane % 4 * 2 + 1));
    }
    EXPECT_EQ(d[lane], static_cast<std::uint32_t>(sum));
  }
}

TEST(Product, EigenAndTheWidestVectorsRoundAlike) {
  std::mt19937 random(1);
  std::vector<exec::Plane> planes(16);
  for (exec::Plane& plane : planes) {
    for (float& value : plane.values) value = exec::widen<exec::Half>(static_cast<std::uint32_t>(random()) & 0xbfff);
  }
  std::array<exec::TileSums, 4> by_eigen{};
  std::array<exec::TileSums, 4> by_vectors{};
  exec::multiply_with_eigen({planes.data(), &planes[8], 2, 2, 4}, by_eigen.data());
  exec::multiply_with_widest_vectors({planes.data(), &planes[8], 2, 2, 4, true}, by_vectors.data());
  for (std::size_t tile = 0; tile < by_eigen.size(); ++tile) {
    EXPECT_EQ(by_eigen[tile].even.values, by_vectors[tile].even.values);
    EXPECT_EQ(by_eigen[tile].odd.values, by_vectors[tile].odd.values);
  }
}

TEST(Product, AFragmentThatIsLoadedByRowsAndStoredByColumnsIsTransposed) {
  const Words moved = run_snippet(
      "mov.u32 %r8, tile; mad.lo.u32 %r9, %lane, 4, %r8; st.shared.u32 [%r9], %ra; bar.warp.sync -1;"
      "wmma.load.c.sync.aligned.row.m16n16k16.shared.s32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [tile], 16;"
      "wmma.store.d.sync.aligned.col.m16n16k16.shared.s32 [tile + 1024], {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, 16;"
      "rem.u32 %r0, %lane, 16; shr.u32 %r1, %lane, 4; mad.lo.u32 %r0, %r0, 16, %r1; mad.lo.u32 %r9, %r0, 4, %r8;"
      "ld.shared.u32 %rd, [%r9 + 1024]",
      random_words(kWarpSize, 1));
  EXPECT_EQ(moved, run_snippet("mov.b32 %rd, %ra", random_words(kWarpSize, 1)));
}

// Multiplies ones by a B in which only the 16 bytes at `address` are ones, and gives each lane's odd column.
Words wgmma_of_one_chunk(unsigned address, std::uint64_t swizzle) {
  const std::string snippet = fmt::format(
      "st.shared.v4.u32 [tile + {}], {{%ra, %ra, %ra, %ra}}; bar.sync 0;"
      "mov.u64 %word, tile; shr.u64 %word, %word, 4; or.b64 %word, %word, %lb;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r0, %rd, %r2, %r3}}, {{%ra, %ra, %ra, %ra}}, %word, 0, 1, "
      "1, 0",
      address);
  Words columns = run_snippet(snippet, in_every_lane(0x3c003c00, 128), in_every_lane(swizzle << 62 | 8 << 16, 128));
  columns.resize(4);
  return columns;
}

TEST(Product, ASwizzleMovesEachRowsChunks) {
  const Words only_column_3{0, bits(8.0F), 0, 0};
  EXPECT_EQ(wgmma_of_one_chunk(3 * 16, 0), only_column_3);
  EXPECT_EQ(wgmma_of_one_chunk(3 * 128 + 3 * 16, 1), only_column_3);
  EXPECT_THAT(wgmma_of_one_chunk(3 * 128, 1), Each(0));
}

TEST(Product, ADescriptorPastSharedMemoryFaults) {
  EXPECT_THROW(
      run_snippet("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %rd, %r2, %r3}, %la, %la, 0, 1, 1, 0, 0",
                  in_every_lane(0x3000, 128)),
      KernelFault);
}

TEST(Product, ShapesAndTypesThatNoTensorCoreHasAreRefused) {
  const auto refusal = [](std::string_view form, std::string_view a) {
    return refusal_of([&] {
      return value_of(
          fmt::format("mma.sync.aligned.{} {{%rd, _, _, _}}, {{{}}}, {{%rb}}, {{%rc, %rc, %rc, %rc}}", form, a), 0);
    });
  };
  EXPECT_THAT(refusal("m16n8k4.row.col.f32.f32.f32.f32", "%ra, %ra"), HasSubstr("no tensor core multiplies"));
  EXPECT_THAT(refusal("m16n8k12.row.col.f32.f16.f16.f32", "%ra, %ra"), HasSubstr("no such shape"));
  EXPECT_THAT(refusal("m16n8k8.row.col.f32.f16.f16.f32", "%ra"), HasSubstr("operand 2 needs 2 registers"));
}

}  // namespace
}  // namespace warpsim::test
