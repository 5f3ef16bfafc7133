// Tensor copies: each swizzle, boxes that hang over the edge, element strides, three dimensions, stores and reductions.
#include <cuda.h>
#include <cudaTypedefs.h>

#include "harness.cuh"

constexpr int kWords = 8;  // of the tile, for each thread
constexpr cuuint64_t kExtents[] = {44, 30, 3};

struct Box {
  cuuint32_t size[3];
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  cuuint32_t row_step = 1;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
};

__device__ CUtensorMap tensor_map;
__device__ __align__(128) u32 tensor[kTuples * 4];

static void describe(const Table& table, const Box& box) {
  std::vector<u32> words;
  for (int k = 0; k < 4; ++k) words.insert(words.end(), table[k].begin(), table[k].end());
  CUDA_CHECK(cudaMemcpyToSymbol(tensor, words.data(), sizeof tensor));
  void *address, *entry;
  CUDA_CHECK(cudaGetSymbolAddress(&address, tensor));
  CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault));
  const cuuint64_t pitches[] = {kExtents[0] * 4, kExtents[0] * kExtents[1] * 4};
  const cuuint32_t steps[] = {1, box.row_step, 1};
  CUtensorMap map;
  const auto type = box.fill ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  if (reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(entry)(&map, type, 3, address, kExtents, pitches, box.size, steps,
          CU_TENSOR_MAP_INTERLEAVE_NONE, box.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, box.fill) != CUDA_SUCCESS) {
    std::exit(2);
  }
  CUDA_CHECK(cudaMemcpyToSymbol(tensor_map, &map, sizeof map));
}

__device__ __forceinline__ u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Each block loads a box from a corner of its own, to `offset` bytes into its tile, and shows the tile.
__device__ void load(Io io, u32 bytes, u32 offset) {
  __shared__ __align__(1024) u32 tile[kWords * kBlock];
  __shared__ u64 barrier;
  for (int k = 0; k < kWords; ++k) tile[k * kBlock + threadIdx.x] = 7;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&barrier)));
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const int block = blockIdx.x;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3, {%4, %5, %6}], [%0];"
                 ::"r"(shared_address(&barrier)), "r"(bytes), "r"(shared_address(tile) + offset), "l"(&tensor_map),
                 "r"(block * 8 - 12), "r"(block * 4 - 3), "r"(block % 3) : "memory");
  }
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }"
               ::"r"(shared_address(&barrier)) : "memory");
  for (int k = 0; k < kWords; ++k) io.out(k, tile[k * kBlock + threadIdx.x]);
}

#define LOAD(name, bytes, offset, ...)                                                                          \
  VARIANT("load/" name, times(kWords, I32), times(4, I32), [](Table& table) { describe(table, Box{__VA_ARGS__}); }, \
          load(io, bytes, offset))

LOAD("plain", 12 * 5 * 2 * 4, 0, {12, 5, 2})
LOAD("swizzle_32", 8 * 20 * 4, 0, {8, 20, 1}, CU_TENSOR_MAP_SWIZZLE_32B)
LOAD("swizzle_64", 16 * 12 * 2 * 4, 0, {16, 12, 2}, CU_TENSOR_MAP_SWIZZLE_64B)
LOAD("swizzle_128", 32 * 20 * 4, 0, {32, 20, 1}, CU_TENSOR_MAP_SWIZZLE_128B)
LOAD("swizzle_128_shifted", 32 * 20 * 4, 384, {32, 20, 1}, CU_TENSOR_MAP_SWIZZLE_128B)
LOAD("swizzle_128_narrow", 16 * 12 * 4, 0, {16, 12, 1}, CU_TENSOR_MAP_SWIZZLE_128B)
LOAD("every_third_row", 8 * 4 * 4, 0, {8, 10, 1}, CU_TENSOR_MAP_SWIZZLE_NONE, 3)
LOAD("nan_fill", 16 * 8 * 4, 0, {16, 8, 1}, CU_TENSOR_MAP_SWIZZLE_NONE, 1, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)

// The first block writes a box over the tensor's corner, then shows the whole tensor.
#define STORE(name, op, ...)                                                                                      \
  VARIANT("store/" name, times(32, I32), times(4, I32), [](Table& table) { describe(table, Box{__VA_ARGS__}); },  \
          __shared__ __align__(1024) u32 tile[kWords * kBlock];                                                   \
          if (blockIdx.x != 0) return;                                                                            \
          for (int k = 0; k < kWords; ++k) tile[k * kBlock + threadIdx.x] = (k * kBlock + threadIdx.x) * 0x9e3779b9u; \
          asm volatile("fence.proxy.async;" ::: "memory"); __syncthreads();                                       \
          if (threadIdx.x == 0) asm volatile(op " [%0, {32, 20, 1}], [%1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" \
                                             "fence.proxy.async;" ::"l"(&tensor_map), "r"(shared_address(tile)) : "memory"); \
          __syncthreads();                                                                                        \
          for (int k = 0; k < 32; ++k) io.out(k, __ldcg(&tensor[k * kBlock + threadIdx.x])))

STORE("plain", "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group", {8, 16, 2})
STORE("swizzle_128", "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group", {32, 16, 1}, CU_TENSOR_MAP_SWIZZLE_128B)
STORE("add", "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group", {16, 16, 1}, CU_TENSOR_MAP_SWIZZLE_64B)
STORE("max", "cp.reduce.async.bulk.tensor.3d.global.shared::cta.max.bulk_group", {16, 16, 1})

int main(int argc, char** argv) { return run_variants(argc, argv); }
