// wgmma in every type, swizzle and major order. Shared memory is full of small integers, so any descriptor gives an
// exact product, and a wrong address gives another.
#include "harness.cuh"

constexpr int kColumns = 48;  // of operands that fill shared memory: 24 KiB

enum Swizzle : u64 { NONE, B128, B64, B32 };

__device__ __forceinline__ u64 describe(const void* tile, u32 start, u32 leading, u32 stride, Swizzle swizzle, u64 base = 0) {
  const u64 address = __cvta_generic_to_shared(tile) + start;
  return address >> 4 | u64{leading} >> 4 << 16 | u64{stride} >> 4 << 32 | base << 49 | u64{swizzle} << 62;
}

// D is %0..%35, the descriptors %36 and %37, A %38..%41, the metadata %42.
#define D_2 "{%0, %1}"
#define D_4 "{%0, %1, %2, %3}"
#define D_12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define D_16 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}"
#define D_36 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
             "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35}"
#define SHARED "%36, %37"
#define REGISTERS "{%38, %39, %40, %41}, %37"
#define FOUR(constraint, x, i) constraint(x[i]), constraint(x[i + 1]), constraint(x[i + 2]), constraint(x[i + 3])
#define TWELVE(constraint, x, i) FOUR(constraint, x, i), FOUR(constraint, x, i + 4), FOUR(constraint, x, i + 8)

// Two rising indices in each four bits; TF32 needs them to be a pair.
__device__ __forceinline__ u32 metadata(u32 choices) {
  u32 bits = 0;
  for (u32 group = 0; group < 8; ++group) {
    const u32 pick = (tuple_index() * 8 + group) * 0x9e3779b9u >> 20;
    bits |= (0xd9c8e4 >> pick % choices * 4 & 0xf) << 4 * group;
  }
  return bits;
}

// The trailing arguments are those of `describe`, for both factors.
#define PRODUCT(name, op, factors, tail, count, A, C, D, choices, ...)                                   \
  VARIANT("wgmma." op "/" name, times(count, D), times(kColumns, A) + times(count, C), nullptr,          \
          __shared__ __align__(1024) u32 tile[kColumns * kBlock]; u32 a[4], d[36] = {};                  \
          for (int k = 0; k < kColumns; ++k) tile[k * kBlock + threadIdx.x] = io.in(k);                  \
          for (int k = 0; k < 4; ++k) a[k] = io.in(k);                                                   \
          _Pragma("unroll") for (int k = 0; k < count; ++k) d[k] = io.in(kColumns + k);                  \
          asm volatile("fence.proxy.async;" ::: "memory"); __syncthreads();                              \
          asm volatile("{ wgmma.fence.sync.aligned; wgmma.mma_async." op " " D_##count ", " factors ", " tail \
                       "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"           \
                       : TWELVE("+r", d, 0), TWELVE("+r", d, 12), TWELVE("+r", d, 24)                    \
                       : "l"(describe(tile, __VA_ARGS__)), "l"(describe(tile + 1024, __VA_ARGS__)),      \
                         FOUR("r", a, 0), "r"(metadata(choices)) : "memory");                            \
          _Pragma("unroll") for (int k = 0; k < count; ++k) io.out(k, d[k]))
#define DENSE(name, op, factors, tail, count, A, C, D, ...) \
  PRODUCT(name, "sync.aligned." op, factors, tail, count, A, C, D, 1, __VA_ARGS__)
#define HALVES(name, tail, ...) \
  DENSE(name, "m64n72k16.f32.f16.f16", SHARED, tail, 36, SMALL_F16X2, SMALL_F32, F32, __VA_ARGS__)

HALVES("k_major", "1, 1, 1, 0, 0", 16, 128, 256, NONE)
HALVES("k_major_32", "1, 1, 1, 0, 0", 0, 16, 256, B32)
HALVES("k_major_64", "1, 1, 1, 0, 0", 32, 16, 512, B64)
HALVES("k_major_128", "1, 1, 1, 0, 0", 96, 16, 1024, B128)
HALVES("k_major_128_shifted", "1, 1, 1, 0, 0", 384, 16, 1024, B128)
HALVES("k_major_128_based", "1, 1, 1, 0, 0", 384, 16, 1024, B128, 3)
HALVES("k_major_64_based", "1, 1, 1, 0, 0", 128, 16, 512, B64, 1)
HALVES("mn_major", "1, 1, 1, 1, 1", 0, 128, 384, NONE)
HALVES("mn_major_32", "1, 1, 1, 1, 1", 0, 768, 256, B32)
HALVES("mn_major_64", "1, 1, 1, 1, 1", 0, 512, 2048, B64)
HALVES("mn_major_128", "1, 1, 1, 1, 1", 2048, 4096, 1024, B128)
HALVES("negated_and_cleared", "0, -1, 1, 1, 0", 0, 2048, 1024, B128)
HALVES("both_negated", "1, -1, -1, 0, 1", 0, 2048, 1024, B128)

DENSE("shared", "m64n8k16.f16.f16.f16", SHARED, "1, 1, 1, 0, 0", 2, SMALL_F16X2, SMALL_F16X2, F16X2, 0, 128, 256, NONE)
DENSE("registers", "m64n48k16.f16.f16.f16", REGISTERS, "1, 1, -1, 1", 12, SMALL_F16X2, SMALL_F16X2, F16X2, 0, 2048, 1024, B128)
DENSE("registers", "m64n24k16.f32.bf16.bf16", REGISTERS, "1, 1, 1, 0", 12, SMALL_BF16X2, SMALL_F32, F32, 0, 16, 512, B64)
DENSE("shared", "m64n24k8.f32.tf32.tf32", SHARED, "1, 1, 1", 12, SMALL_F32, SMALL_F32, F32, 32, 16, 1024, B128)
DENSE("registers", "m64n8k8.f32.tf32.tf32", REGISTERS, "1, -1, 1", 4, SMALL_F32, SMALL_F32, F32, 0, 128, 256, NONE)
DENSE("shared", "m64n24k32.f32.e4m3.e4m3", SHARED, "1, 1, 1", 12, SMALL_E4M3X4, SMALL_F32, F32, 0, 16, 256, B32)
DENSE("registers", "m64n16k32.f16.e5m2.e5m2", REGISTERS, "1, 1, 1", 4, SMALL_E5M2X4, SMALL_F16X2, F16X2, 0, 16, 1024, B128)
DENSE("shared", "m64n32k32.s32.s8.u8", SHARED, "1", 16, I32, I32, I32, 64, 16, 1024, B128)
DENSE("registers", "m64n24k32.satfinite.s32.u8.u8", REGISTERS, "1", 12, I32, I32, I32, 0, 128, 256, NONE)
DENSE("shared", "m64n8k256.s32.b1.b1.and.popc", SHARED, "1", 4, I32, I32, I32, 0, 128, 256, NONE)

#define SPARSE(name, op, factors, selector, tail, A, C, D, choices, ...) \
  PRODUCT(name, "sp.sync.aligned." op, factors ", %42, " selector, tail, 12, A, C, D, choices, __VA_ARGS__)

SPARSE("shared", "m64n24k32.f32.f16.f16", SHARED, "1", "1, 1, 1, 0, 0", SMALL_F16X2, SMALL_F32, F32, 6, 0, 16, 1024, B128)
SPARSE("unswizzled", "m64n24k32.f32.f16.f16", SHARED, "0", "1, 1, 1, 0, 0", SMALL_F16X2, SMALL_F32, F32, 6, 0, 128, 512, NONE)
SPARSE("mn_major", "m64n24k32.f32.bf16.bf16", REGISTERS, "0", "1, 1, 1, 1", SMALL_BF16X2, SMALL_F32, F32, 6, 0, 4096, 1024, B128)
SPARSE("registers", "m64n24k16.f32.tf32.tf32", REGISTERS, "1", "1, 1, 1", SMALL_F32, SMALL_F32, F32, 2, 0, 16, 512, B64)
SPARSE("shared", "m64n24k64.s32.s8.s8", SHARED, "0", "1", I32, I32, I32, 6, 0, 16, 1024, B128)

int main(int argc, char** argv) { return run_variants(argc, argv); }
