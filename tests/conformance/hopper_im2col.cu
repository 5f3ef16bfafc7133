// Tensor copies in im2col mode, which walk through a batch of images and gather some channels of each pixel that they pass.
//
// The walk stays in a box that reaches from `lower` to the image's last pixel plus `upper`. The instruction's offsets are
// added to each pixel of the walk. Every list here has the innermost dimension first. That holds for the corners too,
// which is how CUTLASS passes them, although the driver's manual writes {D, H, W}.
#include "tensor_copies.cuh"

struct Images {
  int rank;
  cuuint64_t extents[5];  // channels, width, perhaps height and depth, and then images
};
constexpr Images kLines{3, {20, 13, 5}}, kPlanes{4, {20, 7, 5, 3}}, kWidePlanes{4, {36, 7, 5, 3}}, kVolumes{5, {12, 5, 4, 3, 3}};

struct Walk {
  Images images;
  cuuint32_t channels, pixels;  // that one copy moves
  int lower[3] = {}, upper[3] = {};
  u32 largest_offset = 0;
  cuuint32_t steps[3] = {1, 1, 1};
  int first_channel = 0;  // in the first block; the odd blocks start four later
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
};

// The operands, which are the same throughout a block. A copy of a lower rank ignores the depth, or the height too.
enum Operand { CHANNEL, X, Y, Z, IMAGE, OFFSET_X, OFFSET_Y, OFFSET_Z, BYTES, OPERANDS };

__device__ CUtensorMap tensor_map;

// Each word tells where it is: its hex digits are 0x1NZYXXCC, for image N and channel CC.
static std::vector<u32> labelled_words(const Images& images) {
  constexpr int kShifts[] = {0, 8, 16, 20}, kImageShift = 24;
  std::vector<u32> words = {0x10000000};
  for (int axis = 0; axis < images.rank; ++axis) {
    const std::vector<u32> slice = words;
    const int shift = axis == images.rank - 1 ? kImageShift : kShifts[axis];
    for (u32 at = 1; at < images.extents[axis]; ++at) {
      for (u32 word : slice) words.push_back(word | at << shift);
    }
  }
  return words;
}

static void describe(const Walk& walk) {
  const Images& images = walk.images;
  cuuint64_t pitches[4];
  cuuint32_t steps[] = {1, 1, 1, 1, 1};
  for (int axis = 0; axis < images.rank - 1; ++axis) pitches[axis] = images.extents[axis] * (axis ? pitches[axis - 1] : 4);
  for (int axis = 0; axis < images.rank - 2; ++axis) steps[axis + 1] = walk.steps[axis];
  const CUtensorMap map = encode<PFN_cuTensorMapEncodeIm2col_v12000>(
      "cuTensorMapEncodeIm2col", walk.fill ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT32, images.rank,
      upload_tensor(labelled_words(images)), images.extents, pitches, walk.lower, walk.upper, walk.channels, walk.pixels, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, walk.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, walk.fill);
  CUDA_CHECK(cudaMemcpyToSymbol(tensor_map, &map, sizeof map));
}

// A walk must start inside the box. The first block starts at the box's first pixel. The second starts at its last, so it
// goes on into the next image at once. The last block does that in the last image. The others start anywhere.
static void choose_starts(Table& table, const Walk& walk) {
  const Images& images = walk.images;
  const u32 image_count = images.extents[images.rank - 1];
  Random random(table[0][kTuples - 1]);
  for (int block = 0; block < kBlocks; ++block) {
    const bool first = block == 0, last = block == kBlocks - 1;
    u32 operands[OPERANDS] = {};
    operands[CHANNEL] = walk.first_channel + block % 2 * 4;  // a multiple of 16 bytes
    operands[IMAGE] = block < 2 ? 0 : last ? image_count - 1 : random.below(image_count);
    operands[BYTES] = walk.channels * walk.pixels * 4;
    for (int axis = 0; axis < images.rank - 2; ++axis) {
      const u32 width = images.extents[axis + 1] + walk.upper[axis] - walk.lower[axis];
      const u32 stops = (width - 1) / walk.steps[axis] + 1;
      const u32 stop = first ? 0 : block == 1 || last ? stops - 1 : random.below(stops);
      operands[X + axis] = walk.lower[axis] + stop * walk.steps[axis];
      operands[OFFSET_X + axis] = first ? 0 : random.below(walk.largest_offset + 1);
    }
    for (int k = 0; k < OPERANDS; ++k) std::fill_n(&table[k][block * kBlock], kBlock, operands[k]);
  }
}

#define IM2COL(rank, coordinates, offsets)                                                                              \
  asm volatile("cp.async.bulk.tensor." rank ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes"               \
               " [%0], [%2, " coordinates "], [%1], " offsets ";"                                                       \
               ::"r"(tile), "r"(barrier), "l"(&tensor_map), IN(I32, CHANNEL), IN(I32, X), IN(I32, Y), IN(I32, Z),       \
               IN(I32, IMAGE), IN(I16, OFFSET_X), IN(I16, OFFSET_Y), IN(I16, OFFSET_Z) : "memory")

template <int kRank>
__device__ __forceinline__ void load(Io io) {
  load_and_show(io, io.in(BYTES), [io](u32 tile, u32 barrier) {
    acquire_map(&tensor_map);
    if (kRank == 3) IM2COL("3d", "{%3, %4, %7}", "{%8}");
    if (kRank == 4) IM2COL("4d", "{%3, %4, %5, %7}", "{%8, %9}");
    if (kRank == 5) IM2COL("5d", "{%3, %4, %5, %6, %7}", "{%8, %9, %10}");
  });
}

#define LOAD(name, images, channels, pixels, ...)                                                   \
  static_assert(channels % 4 == 0 && channels * pixels * 4 <= kTileBytes);                          \
  VARIANT("load/" name, TILE_RESULTS, times(OPERANDS, I32), ([](Table& table) {                     \
            const Walk walk{images, channels, pixels, __VA_ARGS__};                                 \
            describe(walk);                                                                         \
            choose_starts(table, walk);                                                             \
          }), load<images.rank>(io))

// After the name: images, channels, pixels, lower corner, upper corner, largest offset, steps, first channel, swizzle, fill.
LOAD("3d_plain", kLines, 8, 16)
LOAD("3d_padded", kLines, 8, 32, {-1}, {-1}, 2)
LOAD("3d_inside", kLines, 4, 24, {2}, {-3}, 3)
LOAD("3d_outside", kLines, 4, 48, {-3}, {2})
LOAD("3d_every_third", kLines, 8, 12, {-2}, {-1}, 4, {3})
LOAD("3d_far_offsets", kLines, 4, 256, {-200}, {-150}, 300)

LOAD("4d_plain", kPlanes, 16, 16)
LOAD("4d_padded", kPlanes, 8, 64, {-1, -1}, {-1, -1}, 2)
LOAD("4d_unpadded", kPlanes, 8, 32, {0, 0}, {-2, -2}, 2)
LOAD("4d_inside", kPlanes, 4, 40, {2, 1}, {-1, -2}, 1)
LOAD("4d_outside", kPlanes, 4, 128, {-2, -1}, {1, 3})
LOAD("4d_shifted", kPlanes, 4, 64, {1, -2}, {2, -1}, 3)
LOAD("4d_every_second", kPlanes, 8, 32, {-1, -1}, {-1, -1}, 2, {2, 2})
LOAD("4d_unequal_steps", kPlanes, 8, 20, {-1, 0}, {0, 1}, 1, {3, 2})
LOAD("4d_past_the_last_image", kPlanes, 4, 256, {-1, -1}, {-1, -1}, 2)
LOAD("4d_channels_past_the_end", kPlanes, 16, 32, {-1, -1}, {-1, -1}, 2, {1, 1}, 8)
LOAD("4d_swizzle_32", kPlanes, 8, 64, {-1, -1}, {-1, -1}, 2, {1, 1}, 0, CU_TENSOR_MAP_SWIZZLE_32B)
LOAD("4d_swizzle_64", kPlanes, 16, 48, {-1, -1}, {-1, -1}, 2, {1, 1}, 0, CU_TENSOR_MAP_SWIZZLE_64B)
LOAD("4d_swizzle_128", kWidePlanes, 32, 32, {-1, -1}, {-1, -1}, 2, {1, 1}, 4, CU_TENSOR_MAP_SWIZZLE_128B)
LOAD("4d_nan_fill", kPlanes, 16, 48, {-1, -1}, {-1, -1}, 2, {1, 1}, 4, CU_TENSOR_MAP_SWIZZLE_NONE,
     CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)

LOAD("5d_plain", kVolumes, 8, 64)
LOAD("5d_padded", kVolumes, 8, 128, {-1, -1, -1}, {-1, -1, -1}, 2)
LOAD("5d_unequal_corners", kVolumes, 4, 96, {-2, 1, 0}, {-1, 2, -1}, 2)
LOAD("5d_unequal_steps", kVolumes, 12, 40, {-1, 0, -1}, {1, 0, 0}, 1, {3, 1, 2})

LOAD("4d_channels_before_the_start", kPlanes, 16, 16, {}, {}, 0, {1, 1}, -8)

// The first block writes a column from the middle of the second image on, then shows the whole tensor.
__device__ __forceinline__ void store(Io io) {
  __shared__ __align__(1024) u32 tile[kTileWords * kBlock];
  if (blockIdx.x != 0) return;
  for (int k = 0; k < kTileWords; ++k) tile[k * kBlock + threadIdx.x] = 0x70000000 + k * kBlock + threadIdx.x;
  fence_for_copies();
  __syncthreads();
  if (threadIdx.x == 0) {
    acquire_map(&tensor_map);
    asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.im2col_no_offs.bulk_group [%0, {8, 3, 2, 1}], [%1];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&tensor_map), "r"(shared_address(tile)) : "memory");
    fence_for_copies();
  }
  __syncthreads();
  for (int k = 0; k < kTensorWords / kBlock; ++k) io.out(k, __ldcg(&tensor[k * kBlock + threadIdx.x]));
}

// A store's box must lie within the image, and its coordinates must not be negative.
#define STORE(name, ...) \
  VARIANT("store/" name, times(kTensorWords / kBlock, I32), kinds(I32), [](Table&) { describe(Walk{__VA_ARGS__}); }, store(io))

STORE("4d_plain", kPlanes, 8, 32)
STORE("4d_inside_and_past_the_end", kPlanes, 16, 48, {1, 0}, {-1, -1})

int main(int argc, char** argv) { return run_variants(argc, argv); }
