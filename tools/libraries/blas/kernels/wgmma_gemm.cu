// Products on Hopper's tensor cores. One thread has the copy engine fill a ring of stages with slices of A and B, 128
// bytes deep. Two groups of four warps multiply them straight from shared memory, each for 64 of the tile's columns.
#include "tools/libraries/blas/kernels/epilogue.cuh"

namespace warpsim::blas {

constexpr int kBoxSize = kHopperBoxRows * kHopperBoxBytes, kWorkers = 256;

__device__ void wait_for(unsigned barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// A stage holds the boxes of B, and then those of A. It has one barrier that says it is full, and one that it is free.
template <int kRows>
struct Ring {
  static constexpr int kBoxesOfB = kHopperColumns / kHopperBoxRows, kBoxes = kBoxesOfB + kRows / kHopperBoxRows;
  static constexpr int kStages = kHopperStagesBytes / (kBoxes * kBoxSize);

  unsigned start;

  __device__ unsigned box(unsigned slice, int index) const {
    return start + (slice % kStages * kBoxes + index) * kBoxSize;
  }
  __device__ unsigned full(unsigned slice) const { return start + kHopperStagesBytes + slice % kStages * 16; }
  __device__ unsigned free(unsigned slice) const { return full(slice) + 8; }
  __device__ static unsigned parity(unsigned slice) { return slice / kStages % 2; }
};

__device__ void copy_box(unsigned to, const TensorMap& map, const Matrix& matrix, int row, int k, int batch,
                         unsigned barrier) {
  const bool along_k = matrix.column_step == 1;
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
          "r"(to),
      "l"(&map), "r"(along_k ? k : row), "r"(along_k ? row : k), "r"(matrix.batch_step == 0 ? 0 : batch), "r"(barrier)
      : "memory");
}

template <int kRows>
__device__ void produce(const Product& product, const TensorMap& a, const TensorMap& b, const Tile& tile,
                        Ring<kRows> ring, int slices, int depth) {
  for (int slice = 0; slice < slices; ++slice) {
    if (slice >= ring.kStages) wait_for(ring.free(slice), ring.parity(slice) ^ 1);
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring.full(slice)),
                 "n"(ring.kBoxes * kBoxSize)
                 : "memory");
#pragma unroll
    for (int box = 0; box < ring.kBoxes; ++box) {
      const bool is_b = box < ring.kBoxesOfB;
      const int row = is_b ? tile.column + box * kHopperBoxRows : tile.row + (box - ring.kBoxesOfB) * kHopperBoxRows;
      copy_box(ring.box(slice, box), is_b ? b : a, is_b ? product.b : product.a, row, slice * depth, tile.batch,
               ring.full(slice));
    }
  }
}

// Tells wgmma where a quarter of a slice is: boxes are kBoxSize apart, groups of 8 lines 1,024 bytes, and lines are
// swizzled over 128 bytes.
template <bool kAcross>
__device__ std::uint64_t descriptor(unsigned box, int quarter) {
  const unsigned address = box + quarter * (kAcross ? kBoxSize / 4 : kHopperBoxBytes / 4);
  return (address & 0x3FFFF) >> 4 | (kBoxSize >> 4) << 16 | std::uint64_t{1024 >> 4} << 32 | std::uint64_t{1} << 62;
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define WGMMA(form, transposes)                                                                               \
  asm volatile("wgmma.mma_async.sync.aligned.m64n128" form                                                    \
               " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
               "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "   \
               "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "   \
               "%56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1" transposes ";"                    \
               : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)                                            \
               : "l"(left), "l"(right), "n"(int{kLeftAcross}), "n"(int{kRightAcross})                         \
               : "memory")

template <Type kType, bool kLeftAcross, bool kRightAcross>
__device__ void wgmma(float (&sums)[64], std::uint64_t left, std::uint64_t right) {
  if constexpr (kType == Type::f16) WGMMA("k16.f32.f16.f16", ", %66, %67");
  if constexpr (kType == Type::bf16) WGMMA("k16.f32.bf16.bf16", ", %66, %67");
  if constexpr (kType == Type::f32) WGMMA("k8.f32.tf32.tf32", "");
}

// wgmma gives a lane neighbours in a row, and D's neighbours are in a column. So B is its left operand.
template <Type kType, bool kAAcross, bool kBAcross, int kRows>
__device__ void consume(Ring<kRows> ring, int slices, float (&sums)[kRows / 128][64]) {
  const int group = __shfl_sync(~0U, threadIdx.x / 128, 0);  // the shuffle shows the compiler that a warp agrees
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
    wait_for(ring.full(slice), ring.parity(slice));
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      for (int part = 0; part < kRows / 128; ++part) {
        wgmma<kType, kBAcross, kAAcross>(sums[part], descriptor<kBAcross>(ring.box(slice, group), quarter),
                                         descriptor<kAAcross>(ring.box(slice, ring.kBoxesOfB + 2 * part), quarter));
      }
    }
    // This slice stays in flight, and the one before it is done.
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
    if (slice > 0 && threadIdx.x % 32 == 0)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(ring.free(slice - 1)) : "memory");
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  for (auto& part : sums) {
    for (float& sum : part) asm volatile("" : "+f"(sum)::"memory");  // no sum may be read before that wait
  }
}

__device__ void sync_workers() { asm volatile("bar.sync 1, %0;" ::"n"(kWorkers) : "memory"); }

template <Type kType, int kRows>
__device__ void wgmma_gemm(const Product& product, const TensorMap& a, const TensorMap& b) {
  extern __shared__ __align__(16) char shared[];
  constexpr int kDepth = kHopperBoxBytes / bytes_of(kType);
  const unsigned unaligned = __cvta_generic_to_shared(shared);
  const Ring<kRows> ring{(unaligned + 1023) & ~1023U};  // the swizzle repeats every 1,024 bytes
  const Tile tile(product, kRows, kHopperColumns);
  const int slices = (product.k - 1) / kDepth + 1;
  if (threadIdx.x < ring.kStages) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(ring.full(threadIdx.x)) : "memory");
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(ring.free(threadIdx.x)), "n"(kWorkers / 32)
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x >= kWorkers) {
    if (threadIdx.x == kWorkers) produce(product, a, b, tile, ring, slices, kDepth);
    return;
  }

  float sums[kRows / 128][64] = {};
  // Only 16-bit elements may lie across the rows.
  const bool a_across = kType != Type::f32 && product.a.column_step != 1;
  const bool b_across = kType != Type::f32 && product.b.column_step != 1;
  if (a_across) {
    b_across ? consume<kType, true, true>(ring, slices, sums) : consume<kType, true, false>(ring, slices, sums);
  } else {
    b_across ? consume<kType, false, true>(ring, slices, sums) : consume<kType, false, false>(ring, slices, sums);
  }

  sync_workers();
  float* const results = reinterpret_cast<float*>(shared);
  const int lane = threadIdx.x % 32, column = threadIdx.x / 32 * 16 + lane / 4;
#pragma unroll
  for (int i = 0; i < kRows / 2; i += 2) {
    const float pair[2]{sums[i / 64][i % 64], sums[i / 64][i % 64 + 1]};
    write_as<float>(results, (column + i % 4 * 4) * (kRows + kTilePadding) + i / 4 * 8 + lane % 4 * 2, pair);
  }
  sync_workers();
  store_tile<kRows, kHopperColumns>(product, tile, results, kWorkers);
}

#define WGMMA_GEMM(name, ...)                                                                                    \
  extern "C" __global__ void __launch_bounds__(kHopperThreads, 1)                                                \
      stand_in_cublas_wgmma_##name(const __grid_constant__ Product product, const __grid_constant__ TensorMap a, \
                                   const __grid_constant__ TensorMap b) {                                        \
    wgmma_gemm<__VA_ARGS__>(product, a, b);                                                                      \
  }

WGMMA_GEMM(f16_128, Type::f16, 128)
WGMMA_GEMM(f16_256, Type::f16, 256)
WGMMA_GEMM(bf16_128, Type::bf16, 128)
WGMMA_GEMM(bf16_256, Type::bf16, 256)
WGMMA_GEMM(tf32_128, Type::f32, 128)

}  // namespace warpsim::blas
