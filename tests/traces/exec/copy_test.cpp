// Asynchronous, bulk and tensor copies.
#include <gmock/gmock.h>

#include "tests/traces/exec/kernel_rig.h"
#include "traces/exec/tensor_map.h"

namespace warpsim::test {
namespace {

using exec::TensorMap;
using exec::TensorSwizzle;
using testing::HasSubstr;

constexpr const char* kCopyTarget = ".shared .align 1024 .b8 tile[1024]; .shared .align 8 .b64 full;";
constexpr const char* kInitialise =
    "setp.eq.u32 %p7, %t, 0; @%p7 mbarrier.init.shared.b64 [full], 1; barrier.cluster.arrive; barrier.cluster.wait;";
constexpr const char* kWaitAndCopyOut = R"(
  WAIT: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra WAIT;
  mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; ld.shared.u32 %r0, [%r8]; st.global.u32 [%mine], %r0;)";

Words counting(std::uint32_t count) {
  return words_from(count, [](unsigned word) { return word; });
}

TEST(AsyncCopy, FillsWhatItDoesNotReadWithZeros) {
  EXPECT_EQ(run_both({R"(
    mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; st.shared.u32 [%r8], -1;
    cp.async.ca.shared.global [%r8], [%mine], 4, %t; cp.async.wait_all; ld.shared.u32 %r0, [%r8]; st.global.u32 [%mine], %r0;)",
                      5, 1, kCopyTarget, Words(5, 0x44332211)}),
            (Words{0, 0x11, 0x2211, 0x332211, 0x44332211}));
}

TEST(BulkCopy, AMulticastReachesEveryBlockThatItNames) {
  const Words words = run_both({.body = std::string(kInitialise) + R"(
    @%p7 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128; setp.eq.u32 %p1, %g, 0;
    @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%out+256], 128, [full], 3;)" +
                                        kWaitAndCopyOut,
                                .blocks = 2,
                                .declarations = kCopyTarget,
                                .initial = counting(96),
                                .cluster = 2});
  EXPECT_EQ(words, words_from(96, [](unsigned word) { return 64 + word % 32; }));
}

TEST(BulkCopy, AReductionAddsSharedMemoryToGlobalMemory) {
  EXPECT_EQ(run_both({R"(
    mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; st.shared.u32 [%r8], 100; bar.sync 0; setp.eq.u32 %p0, %t, 0;
    @%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [tile], 128;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                      32, 2, kCopyTarget, counting(64)}),
            words_from(64, [](unsigned word) { return word < 32 ? word + 200 : word; }));
}

// The buffer is 256 words of result, a tensor of 32 by 8 words, and its map.
TensorMap tensor_at(Address base, TensorSwizzle swizzle) {
  return {.element = exec::TensorElement::u32,
          .swizzle = swizzle,
          .rank = 2,
          .base = base,
          .sizes = {32, 8},
          .strides = {128},
          .box = {32, 8}};
}

TestKernel tensor_kernel(const std::string& body, TensorSwizzle swizzle) {
  return {.body = "add.u64 %rd0, %out, 2048;" + body,
          .threads = 256,
          .declarations = kCopyTarget,
          .initial = counting(544),
          .prepare = [swizzle](exec::DeviceMemory& memory, Address out) {
            const exec::TensorMapBytes map = tensor_at(out + 1024, swizzle).encode();
            EXPECT_TRUE(memory.write(out + 2048, std::as_bytes(std::span(&map, 1))));
          }};
}

Words loaded_box(int x, int y, TensorSwizzle swizzle) {
  Words words = run_both(tensor_kernel(
      std::string(kInitialise) + "@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [full], 1024;" +
          "@%p7 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%rd0, {" +
          std::to_string(x) + ", " + std::to_string(y) + "}], [full];" + kWaitAndCopyOut,
      swizzle));
  words.resize(256);
  return words;
}

TEST(TensorCopy, ReadsZerosOutsideTheTensor) {
  EXPECT_EQ(loaded_box(-4, 2, TensorSwizzle::none),
            words_from(256, [](unsigned word) { return word % 32 < 4 || word / 32 >= 6 ? 0 : 256 + word + 60; }));
}

TEST(TensorCopy, ASwizzlePermutesEachRowsPiecesByTheRow) {
  EXPECT_EQ(loaded_box(0, 0, TensorSwizzle::bytes128),
            words_from(256, [](unsigned word) { return 256 + (word ^ word / 32 * 4); }));
}

TEST(TensorCopy, AStoreLeavesOutWhatIsOutsideTheTensor) {
  const Words words = run_both(tensor_kernel(R"(
    mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; st.shared.u32 [%r8], 7; bar.sync 0; setp.eq.u32 %p0, %t, 0;
    @%p0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%rd0, {28, 7}], [tile];)",
                                             TensorSwizzle::none));
  EXPECT_EQ(Words(words.begin(), words.begin() + 512),
            words_from(512, [](unsigned word) { return word >= 508 ? 7 : word; }));
  EXPECT_EQ(words[512], static_cast<std::uint32_t>(exec::DeviceMemory::kFirstAddress) + 1024) << "the map is as it was";
}

TEST(TensorCopy, FaultsOnBytesThatAreNoMap) {
  EXPECT_THAT(fault_of(tensor_kernel("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%out, {0, 0}], [tile];",
                                     TensorSwizzle::none),
                       FaultKind::illegal_instruction),
              HasSubstr("the tensor map at"));
}

// The first 64 bytes that an H100's driver gave for these.
TEST(TensorMap, HasTheCardsLayout) {
  TensorMap map{.element = exec::TensorElement::f32,
                .rank = 5,
                .base = 0x7f1234567800,
                .sizes = {100, 200, 300, 40, 50},
                .strides = {0x1230, 0x4567800, 0x89abcde000, 0xf123456780},
                .box = {8, 3, 4, 5, 6},
                .element_strides = {2, 3, 4, 5, 8}};
  exec::TensorMapBytes card{0x7f1234567800, 0x123000003c0, 0x9abcde0000456780, 0xf80012345678,
                            0xc700000063,   0x270000012b,  0x70078d100000031,  0x5040302};
  EXPECT_EQ(map.encode(), card);
  EXPECT_EQ(TensorMap::decode(card).strides, map.strides);

  map.is_im2col = true;
  map.pixels = 16;
  map.lower_corner = {-1, 2, 5};
  map.upper_corner = {-3, 4, 7};
  card[1] |= 1;
  card[7] = 0xf1c9d145f;
  EXPECT_EQ(map.encode(), card);
  EXPECT_EQ(TensorMap::decode(card).upper_corner, map.upper_corner);
}

TEST(TensorMap, AnIm2colCornerMustFitItsBits) {
  TensorMap map{.rank = 5, .sizes = {16, 40, 40, 40, 1}, .box = {16}, .is_im2col = true, .pixels = 1024};
  map.lower_corner = {-16, 15, 0};
  EXPECT_EQ(map.problem(), std::nullopt);
  for (const std::int32_t corner : {-17, 16}) {
    map.lower_corner[2] = corner;
    EXPECT_NE(map.problem(), std::nullopt);
  }
}

TEST(TensorMap, ARowOfTheBoxMustFitTheSwizzle) {
  EXPECT_EQ(tensor_at(16, TensorSwizzle::bytes128).problem(), std::nullopt);
  EXPECT_NE(tensor_at(16, TensorSwizzle::bytes64).problem(), std::nullopt);
  EXPECT_NE(tensor_at(8, TensorSwizzle::none).problem(), std::nullopt);
}

}  // namespace
}  // namespace warpsim::test
