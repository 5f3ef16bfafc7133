// Texture and surface objects: formats, address modes, filters, and memory that is linear, pitched or an array.
#include "harness.cuh"

enum Storage { LINEAR, PITCHED, ARRAY, LAYERED };

struct Image {
  Storage storage;
  cudaExtent size;  // unused dimensions are 0
  cudaChannelFormatDesc format;
  cudaTextureAddressMode address = cudaAddressModeClamp;
  cudaTextureFilterMode filter = cudaFilterModePoint;
  bool normalized_coordinates = false;
  cudaTextureReadMode read = cudaReadModeElementType;
};

__device__ cudaTextureObject_t texture_object;
__device__ cudaSurfaceObject_t surface_object;

// Floating-point texels are small integers, so that filtering them is exact.
static std::vector<u8> random_texels(const Image& image, size_t bytes, Random& random) {
  std::vector<u8> texels(bytes);
  const int width = image.format.x / 8;
  for (size_t at = 0; at < bytes; at += width) {
    u64 bits = random.bits();
    if (image.format.f == cudaChannelFormatKindFloat) {
      bits = format_of(width == 2 ? F16 : F32).encode(static_cast<int>(random.below(9)) - 4);
    }
    std::memcpy(&texels[at], &bits, width);
  }
  return texels;
}

static cudaResourceDesc upload(const Image& image, Random& random) {
  const cudaChannelFormatDesc& f = image.format;
  const size_t width = image.size.width, line = width * (f.x + f.y + f.z + f.w) / 8;
  const size_t height = std::max<size_t>(image.size.height, 1), depth = std::max<size_t>(image.size.depth, 1);
  std::vector<u8> texels = random_texels(image, line * height * depth, random);
  cudaResourceDesc resource{};
  if (image.storage == LINEAR || image.storage == PITCHED) {
    void* memory;
    size_t pitch;
    CUDA_CHECK(cudaMallocPitch(&memory, &pitch, line, height));
    CUDA_CHECK(cudaMemcpy2D(memory, pitch, texels.data(), line, line, height, cudaMemcpyHostToDevice));
    resource.resType = image.storage == LINEAR ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (image.storage == LINEAR) resource.res.linear = {memory, f, line};
    if (image.storage == PITCHED) resource.res.pitch2D = {memory, f, width, height, pitch};
    return resource;
  }
  const unsigned flags = cudaArraySurfaceLoadStore | (image.storage == LAYERED ? cudaArrayLayered : 0);
  CUDA_CHECK(cudaMalloc3DArray(&resource.res.array.array, &f, image.size, flags));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), line, width, height);
  copy.dstArray = resource.res.array.array;
  copy.extent = make_cudaExtent(width, height, depth);
  copy.kind = cudaMemcpyHostToDevice;
  CUDA_CHECK(cudaMemcpy3D(&copy));
  return resource;
}

// Makes the image, and turns the operands into coordinates in and around it: 1/`steps` of a texel apart, or integers.
static void bind(Table& table, const Image& image, int steps) {
  Random random(table[0][kTuples - 1]);
  const cudaResourceDesc resource = upload(image, random);
  const cudaTextureDesc sampling{.addressMode = {image.address, image.address, image.address},
                                 .filterMode = image.filter,
                                 .readMode = image.read,
                                 .borderColor = {1, 2, 3, 4},
                                 .normalizedCoords = image.normalized_coordinates};
  cudaTextureObject_t texture;
  CUDA_CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  CUDA_CHECK(cudaMemcpyToSymbol(texture_object, &texture, sizeof texture));
  if (image.storage >= ARRAY) {
    cudaSurfaceObject_t surface;
    CUDA_CHECK(cudaCreateSurfaceObject(&surface, &resource));
    CUDA_CHECK(cudaMemcpyToSymbol(surface_object, &surface, sizeof surface));
  }
  const size_t extents[] = {image.size.width, image.size.height, image.size.depth};
  for (size_t axis = 0; axis < table.size(); ++axis) {
    const int extent = std::max<int>(extents[axis], 1), span = extent * std::max(steps, 1);
    for (u64& bits : table[axis]) {
      const int step = static_cast<int>(random.below(span * 2)) - span / 2;
      const double coordinate = double{1} * step / std::max(steps, 1) / (image.normalized_coordinates ? extent : 1);
      bits = steps ? format_of(F32).encode(coordinate) : static_cast<u32>(step);
    }
  }
}

template <typename Vector>
__device__ __forceinline__ void out4(Io io, Vector v) {
  io.out(0, v.x), io.out(1, v.y), io.out(2, v.z), io.out(3, v.w);
}

// The trailing arguments describe the Image.
#define FETCH(name, T, call, steps, ...)                                                            \
  VARIANT(name, times(4, I32), times(3, I32), [](Table& table) { bind(table, Image{__VA_ARGS__}, steps); }, \
          using Texel = T; const auto t = texture_object; const auto s = surface_object;            \
          const float x = io.in<float>(0), y = io.in<float>(1), z = io.in<float>(2);                \
          const int i = io.in<int>(0), j = io.in<int>(1), k = io.in<int>(2);                        \
          (void)t, (void)s, (void)x, (void)y, (void)z, (void)i, (void)j, (void)k; out4<Texel>(io, call))

constexpr cudaChannelFormatDesc channels(int count, int bits, cudaChannelFormatKind kind) {
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
}
constexpr auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned, UNSIGNED = cudaChannelFormatKindUnsigned;
constexpr auto WRAP = cudaAddressModeWrap, CLAMP = cudaAddressModeClamp, MIRROR = cudaAddressModeMirror, BORDER = cudaAddressModeBorder;
constexpr auto POINT = cudaFilterModePoint, BLEND = cudaFilterModeLinear;
constexpr auto UNIT = cudaReadModeNormalizedFloat;

FETCH("linear/float", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {100, 0, 0}, channels(1, 32, FLOAT))
FETCH("linear/half2", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {100, 0, 0}, channels(2, 16, FLOAT))
FETCH("linear/int2", int4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {100, 0, 0}, channels(2, 32, SIGNED))
FETCH("linear/char4", int4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {100, 0, 0}, channels(4, 8, SIGNED), WRAP)
FETCH("linear/ushort", uint4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {100, 0, 0}, channels(1, 16, UNSIGNED), BORDER)
FETCH("linear/uchar4_unit", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {400, 0, 0}, channels(4, 8, UNSIGNED), CLAMP, POINT, false, UNIT)
FETCH("linear/char4_unit", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {400, 0, 0}, channels(4, 8, SIGNED), CLAMP, POINT, false, UNIT)
FETCH("linear/ushort2_unit", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {400, 0, 0}, channels(2, 16, UNSIGNED), CLAMP, POINT, false, UNIT)
FETCH("linear/short2_unit", float4, tex1Dfetch<Texel>(t, i), 0, LINEAR, {400, 0, 0}, channels(2, 16, SIGNED), CLAMP, POINT, false, UNIT)

#define MODE(name, mode, normalized)                                                                                      \
  FETCH("1d/point_" name, float4, tex1D<Texel>(t, x), 4, ARRAY, {16, 0, 0}, channels(2, 32, FLOAT), mode, POINT, normalized)   \
  FETCH("1d/blend_" name, float4, tex1D<Texel>(t, x), 1024, ARRAY, {16, 0, 0}, channels(4, 32, FLOAT), mode, BLEND, normalized) \
  FETCH("2d/point_" name, float4, tex2D<Texel>(t, x, y), 4, PITCHED, {32, 8, 0}, channels(1, 32, FLOAT), mode, POINT, normalized) \
  FETCH("2d/blend_" name, float4, tex2D<Texel>(t, x, y), 16, ARRAY, {8, 16, 0}, channels(4, 32, FLOAT), mode, BLEND, normalized)

MODE("clamp", CLAMP, false)
MODE("border", BORDER, false)
MODE("wrap_in_texels", WRAP, false)
MODE("mirror_in_texels", MIRROR, false)
MODE("clamp_normalized", CLAMP, true)
MODE("border_normalized", BORDER, true)
MODE("wrap", WRAP, true)
MODE("mirror", MIRROR, true)

FETCH("2d/point_odd_size", float4, tex2D<Texel>(t, x, y), 3, ARRAY, {13, 7, 0}, channels(1, 32, FLOAT), WRAP, POINT, true)
FETCH("2d/point_uchar_border", uint4, tex2D<Texel>(t, x, y), 2, ARRAY, {13, 7, 0}, channels(4, 8, UNSIGNED), BORDER)
FETCH("2d/blend_fine", float4, tex2D<Texel>(t, x, y), 256, ARRAY, {4, 4, 0}, channels(4, 32, FLOAT), CLAMP, BLEND)
FETCH("2d/blend_half", float4, tex2D<Texel>(t, x, y), 8, PITCHED, {8, 8, 0}, channels(2, 16, FLOAT), CLAMP, BLEND)
FETCH("1d/blend_uchar_unit", float4, tex1D<Texel>(t, x), 256, ARRAY, {2, 0, 0}, channels(4, 8, UNSIGNED), CLAMP, BLEND, false, UNIT)
FETCH("2d/level", float4, tex2DLod<Texel>(t, x, y, 0), 4, ARRAY, {8, 8, 0}, channels(1, 32, FLOAT))
FETCH("2d/gather", float4, tex2Dgather<Texel>(t, x, y, 1), 4, ARRAY, {8, 8, 0}, channels(2, 32, FLOAT))
FETCH("3d/point", float4, tex3D<Texel>(t, x, y, z), 2, ARRAY, {8, 4, 4}, channels(1, 32, FLOAT), WRAP, POINT, true)
FETCH("3d/blend", float4, tex3D<Texel>(t, x, y, z), 4, ARRAY, {8, 4, 4}, channels(1, 32, FLOAT), CLAMP, BLEND)
FETCH("layers/1d", float4, tex1DLayered<Texel>(t, x, tuple_index() % 7), 4, LAYERED, {8, 0, 5}, channels(1, 32, FLOAT), CLAMP, BLEND)
FETCH("layers/2d", float4, tex2DLayered<Texel>(t, x, y, tuple_index() % 7), 4, LAYERED, {8, 4, 5}, channels(1, 32, FLOAT), WRAP, BLEND, true)

FETCH("surface/1d_zero", int4, surf1Dread<Texel>(s, i * 16, cudaBoundaryModeZero), 0, ARRAY, {20, 0, 0}, channels(4, 32, SIGNED))
FETCH("surface/2d_clamp", uchar4, surf2Dread<Texel>(s, i * 4, j, cudaBoundaryModeClamp), 0, ARRAY, {20, 9, 0}, channels(4, 8, UNSIGNED))
FETCH("surface/3d_zero", ushort4, surf3Dread<Texel>(s, i * 8, j, k, cudaBoundaryModeZero), 0, ARRAY, {6, 5, 4}, channels(4, 16, UNSIGNED))
FETCH("surface/layers", uchar4, surf2DLayeredread<Texel>(s, i * 4, j, tuple_index() % 4, cudaBoundaryModeZero), 0, LAYERED, {6, 5, 4}, channels(4, 8, UNSIGNED))

// Each thread writes a texel of its own, some of them outside the surface, and reads it back.
__device__ int4 write_and_read(cudaSurfaceObject_t surface, int4 value) {
  const int x = tuple_index() % 32 * 16, y = tuple_index() / 32;
  surf2Dwrite(value, surface, x, y, cudaBoundaryModeZero);
  __threadfence();
  return surf2Dread<int4>(surface, x, y, cudaBoundaryModeZero);
}
FETCH("surface/write", int4, write_and_read(s, make_int4(i, j, k, 9)), 0, ARRAY, {30, 30, 0}, channels(4, 32, SIGNED))

int main(int argc, char** argv) { return run_variants(argc, argv); }
