// Tensor maps that a kernel changes with tensormap.replace. Each block makes a map of its own and loads a box through it.
#include "tensor_copies.cuh"

// tensormap.replace and tensormap.cp_fenceproxy need more alignment than some versions of CUtensorMap have.
struct alignas(128) Map {
  CUtensorMap map;
};
__device__ Map original, changed[kBlocks];

static void describe(Table&) {
  const CUtensorMap map = matrix_map();
  CUDA_CHECK(cudaMemcpyToSymbol(original, &map, sizeof map));
}

// A map is 32 words, one for each lane.
__device__ __forceinline__ void copy_by_warp(Map& to, const Map& from) {
  reinterpret_cast<u32*>(&to)[lane_index()] = reinterpret_cast<const u32*>(&from)[lane_index()];
  __syncwarp();
}

__device__ __forceinline__ void load_through_changed(Io io, u32 bytes) {
  load_and_show(io, bytes, [](u32 tile, u32 barrier) {
    acquire_map(&changed[blockIdx.x].map);
    copy_matrix_box(&changed[blockIdx.x].map, tile, barrier);
  });
}

// One thread calls `change` on a copy in shared memory. Its whole warp must then publish the copy.
template <typename Change>
__device__ __forceinline__ void change_in_shared_memory(Change change) {
  __shared__ Map draft;
  if (threadIdx.x >= 32) return;
  copy_by_warp(draft, original);
  if (threadIdx.x == 0) change(shared_address(&draft));
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               ::"l"(__cvta_generic_to_global(&changed[blockIdx.x])), "r"(shared_address(&draft)) : "memory");
}

#define REPLACE(field, tail, ...) \
  asm volatile("tensormap.replace.tile." field ".shared::cta.b1024." tail ";" ::"r"(map), ##__VA_ARGS__ : "memory")
#define ADDRESS(words) REPLACE("global_address", "b64 [%0], %1", "l"(__cvta_generic_to_global(tensor + (words))))
#define SIZE(axis, size) REPLACE("global_dim", "b32 [%0], " #axis ", %1", "r"(size))
#define PITCH(bytes) REPLACE("global_stride", "b64 [%0], 0, %1", "l"(u64{bytes}))
#define BOX(axis, size) REPLACE("box_dim", "b32 [%0], " #axis ", %1", "r"(size))
#define STEP(axis, step) REPLACE("element_stride", "b32 [%0], " #axis ", %1", "r"(step))

// `bytes` is the size of the box after the change. Addresses, pitches and a box's rows stay multiples of 16 bytes.
#define CHANGED(name, bytes, ...)                                                          \
  VARIANT(name, TILE_RESULTS, kinds(I32), describe, [[maybe_unused]] const u32 block = blockIdx.x; \
          change_in_shared_memory([=](u32 map) { __VA_ARGS__; }); load_through_changed(io, bytes))

CHANGED("tensormap.cp_fenceproxy", kBoxBytes, )
CHANGED("tensormap.replace/address", kBoxBytes, ADDRESS(100 * block + 4))
CHANGED("tensormap.replace/columns", kBoxBytes, SIZE(0, 5 + 4 * block + block % 4))
CHANGED("tensormap.replace/rows", kBoxBytes, SIZE(1, 2 * block + 1 + block % 3))
CHANGED("tensormap.replace/pitch", kBoxBytes, PITCH(4 * kColumns + 16 * (block + 1)))
CHANGED("tensormap.replace/box_columns", 16 * (block + 1) * kBoxRows, BOX(0, 4 * (block + 1)))
CHANGED("tensormap.replace/box_rows", 4 * kBoxColumns * (3 * block + 1), BOX(1, 3 * block + 1))
CHANGED("tensormap.replace/all", 4 * 24 * (block + 2),
        ADDRESS(256); SIZE(0, 30); SIZE(1, 17); PITCH(128); BOX(0, 24); BOX(1, block + 2))
CHANGED("tensormap.replace/row_step", kBoxBytes / 2, STEP(1, 2))
CHANGED("tensormap.replace/swizzle_64", kBoxBytes, REPLACE("swizzle_mode", "b32 [%0], 2"))
// These numbers mean f32 and a fill of NaNs.
CHANGED("tensormap.replace/type_and_fill", kBoxBytes, REPLACE("elemtype", "b32 [%0], 7"); REPLACE("fill_mode", "b32 [%0], 1"))

// A map that is changed where it lies needs a fence of its own.
VARIANT("tensormap.replace/in_global_memory", TILE_RESULTS, kinds(I32), describe,
        if (threadIdx.x < 32) copy_by_warp(changed[blockIdx.x], original);
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0) {
          asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;"
                       "tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 1, %2;"
                       "fence.proxy.tensormap::generic.release.gpu;"
                       ::"l"(__cvta_generic_to_global(&changed[blockIdx.x])), "l"(__cvta_generic_to_global(tensor + 64)),
                       "r"(2 * blockIdx.x + 3) : "memory");
        }
        load_through_changed(io, kBoxBytes))

int main(int argc, char** argv) { return run_variants(argc, argv); }
