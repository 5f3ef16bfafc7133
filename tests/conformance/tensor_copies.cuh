// What the programs that copy through a tensor map share: a tensor, the driver's encoders, and a load that shows its tile.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include "mbarrier.cuh"

constexpr int kTensorWords = 4096;
constexpr int kTileWords = 8;  // for each thread
constexpr int kTileBytes = kTileWords * kBlock * 4;

__device__ __align__(128) u32 tensor[kTensorWords];

// Returns the tensor's address on the device.
inline void* upload_tensor(std::vector<u32> words) {
  words.resize(kTensorWords);
  CUDA_CHECK(cudaMemcpyToSymbol(tensor, words.data(), sizeof tensor));
  void* address;
  CUDA_CHECK(cudaGetSymbolAddress(&address, tensor));
  return address;
}

template <typename Encoder, typename... Arguments>
CUtensorMap encode(const char* encoder, Arguments... arguments) {
  void* entry = nullptr;
  CUDA_CHECK(cudaGetDriverEntryPointByVersion(encoder, &entry, 12000, cudaEnableDefault));
  CUtensorMap map;
  if (entry && reinterpret_cast<Encoder>(entry)(&map, arguments...) == CUDA_SUCCESS) return map;
  std::fprintf(stderr, "%s %s\n", encoder, entry ? "refused its arguments" : "is missing");
  std::exit(2);
}

// A matrix of 30 rows of 44 words, read in boxes of 8 rows of 16. Each word of the tensor holds 0x10000 plus its index.
constexpr u32 kColumns = 44, kRows = 30, kBoxColumns = 16, kBoxRows = 8, kBoxBytes = kBoxColumns * kBoxRows * 4;
inline CUtensorMap matrix_map() {
  std::vector<u32> words;
  for (u32 index = 0; index < kTensorWords; ++index) words.push_back(0x10000 + index);
  const cuuint64_t extents[] = {kColumns, kRows}, pitches[] = {kColumns * 4};
  const cuuint32_t box[] = {kBoxColumns, kBoxRows}, steps[] = {1, 1};
  return encode<PFN_cuTensorMapEncodeTiled_v12000>(
      "cuTensorMapEncodeTiled", CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, upload_tensor(words), extents, pitches, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

// Each block has a corner of its own. A row must start at a multiple of 16 bytes.
__device__ __forceinline__ void copy_matrix_box(const CUtensorMap* map, u32 tile, u32 barrier) {
  const int block = blockIdx.x;
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {%3, %4}], [%1];"
               ::"r"(tile), "r"(barrier), "l"(map), "r"(block * 4 - 4), "r"(block * 2 - 1) : "memory");
}

// The copy engine keeps maps in a cache of its own, so a thread must do this before it uses one that has been written.
__device__ __forceinline__ void acquire_map(const CUtensorMap* map) {
  asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
}

// The first thread calls `copy(tile, barrier)`. The results are the tile, which starts as sevens, and whether `bytes` arrived.
#define TILE_RESULTS times(kTileWords + 1, I32)
template <typename Copy>
__device__ __forceinline__ void load_and_show(Io io, u32 bytes, Copy copy) {
  __shared__ __align__(1024) u32 tile[kTileWords * kBlock];
  for (int k = 0; k < kTileWords; ++k) tile[k * kBlock + threadIdx.x] = 7;
  const Mbarrier barrier = block_mbarrier(1);
  if (threadIdx.x == 0) {
    barrier.arrive_expecting(bytes);
    copy(shared_address(tile), barrier.address);
  }
  io.out(kTileWords, barrier.wait());
  for (int k = 0; k < kTileWords; ++k) io.out(k, tile[k * kBlock + threadIdx.x]);
}
