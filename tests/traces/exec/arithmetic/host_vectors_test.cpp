#include "traces/exec/arithmetic/host_vectors.h"

#include <gtest/gtest.h>

#include "tests/traces/exec/arithmetic/snippet.h"
#include "traces/exec/simt/execution.h"

namespace warpsim::test {
namespace {

TEST(HostVectors, EveryWidthGivesTheSameBits) {
  const Words a = random_words(256, 1);
  const Words b = random_words(256, 2);
  const Words c = random_words(256, 3);
  for (const char* snippet :
       {"mad.lo.s64 %ld, %la, %lb, %lc",
        "mad.wide.s32 %ld, %ra, %rb, %lc",
        "fma.rn.f32 %rd, %ra, %rb, %rc",
        "add.f64 %ld, %la, %lb",
        "mad.hi.s32 %rd, %ra, %rb, %rc",
        "div.u32 %rd, %ra, %rb",
        "rem.s32 %rd, %ra, %rb",
        "shr.s64 %ld, %la, %rb",
        "prmt.b32 %rd, %ra, %rb, %rc",
        "bfe.s32 %rd, %ra, %rb, %rc",
        "set.lt.u32.u64 %rd, %la, %lb",
        "set.ge.u32.s32 %rd, %ra, %rb",
        "set.leu.u32.f32 %rd, %ra, %rb",
        "shfl.sync.up.b32 %rd, %ra, %rb, %rc, -1",
        "shfl.sync.idx.b32 %rd, %ra, %rb, %rc, -1",
        "fma.rm.f32 %rd, %ra, %rb, %rc",
        "fma.rn.ftz.f32 %rd, %ra, %rb, %rc",
        "fma.rz.f64 %ld, %la, %lb, %lc",
        "div.rn.f64 %ld, %la, %lb",
        "sqrt.rp.f32 %rd, %ra",
        "max.f64 %ld, %la, %lb",
        "fma.rn.f16x2 %rd, %ra, %rb, %rc",
        "fma.rn.bf16x2 %rd, %ra, %rb, %rc",
        "ex2.approx.f32 %rd, %ra",
        "lg2.approx.f32 %rd, %ra",
        "sin.approx.f32 %rd, %ra",
        "tanh.approx.f32 %rd, %ra",
        "cvt.rn.f32.u64 %rd, %la",
        "cvt.rni.u64.f64 %ld, %la",
        "cvt.rmi.u32.f32 %rd, %ra",
        "cvt.rpi.f64.f64 %ld, %la",
        "cvt.rn.f32.f64 %rd, %la",
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %rd}, {%ra, %rb}, {%rc}, {%rb, %ra}",
        "cvt.rn.satfinite.e4m3x2.f32 %hd, %ra, %rb",
        "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {_,%rd,_,_}, {%ra,%rb}, {%rc}, {%ra,%rb,%rc,%ra}"}) {
    const Words widest = run_snippet(snippet, a, b, c);
    for (const exec::HostVectors vectors : {exec::HostVectors::avx2, exec::HostVectors::baseline}) {
      const exec::HostVectorLimit narrower(vectors);
      ASSERT_NE(exec::host_vectors(), exec::HostVectors::avx512);
      EXPECT_EQ(run_snippet(snippet, a, b, c), widest) << snippet;
    }
  }
}

TEST(HostVectors, RowsAreWidestOnRequestAndNeverPassALimit) {
  const exec::HostVectors usual = exec::row_vectors();
  EXPECT_GE(usual, std::min(exec::host_vectors(), exec::HostVectors::avx2));
  {
    const exec::WideRows wide;
    EXPECT_EQ(exec::row_vectors(), exec::host_vectors());
    const exec::HostVectorLimit limit(exec::HostVectors::baseline);
    EXPECT_EQ(exec::row_vectors(), exec::HostVectors::baseline);
  }
  EXPECT_EQ(exec::row_vectors(), usual);
}

TEST(HostVectors, OnlyAFunctionalRunOfManyWarpsIsDecodedAgain) {
  const auto module = std::make_shared<exec::LoadedModule>(
      std::make_shared<const ptx::Module>(
          ptx::parse_module(".version 8.3\n.target sm_90\n.address_size 64\n.entry k() { ret; }", "k.ptx")),
      std::make_shared<exec::DeviceMemory>());
  const auto kernel_for = [&](std::uint32_t warps, bool is_timed) {
    return exec::Execution({module, {.kernel = "k", .grid = {warps}, .block = {kWarpSize}}}, is_timed).kernel;
  };
  EXPECT_EQ(kernel_for(255, false), module->kernel("k"));
  EXPECT_EQ(kernel_for(256, false), module->wide_kernel("k"));
  EXPECT_EQ(kernel_for(256, true), module->kernel("k"));
  EXPECT_EQ(module->wide_kernel("k") != module->kernel("k"), exec::row_vectors() != exec::host_vectors());
}

}  // namespace
}  // namespace warpsim::test
