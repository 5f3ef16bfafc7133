// Arrays, and texture and surface objects, which are the runtime's with other descriptions.
#include <algorithm>

#include "tools/driver/api/entry.h"

namespace warpsim::cudart {
namespace {

struct ArrayFormat {
  CUarray_format name;
  int bits;
  cudaChannelFormatKind kind;
};

constexpr auto kArrayFormats = std::to_array<ArrayFormat>({
    {CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
    {CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat},
});

cudaChannelFormatDesc channels_of(CUarray_format name, unsigned count) {
  const auto* format = std::ranges::find(kArrayFormats, name, &ArrayFormat::name);
  if (format == kArrayFormats.end()) unsupported("an array of a compressed, packed or video format");
  require(count == 1 || count == 2 || count == 4);
  const auto bits = [&](unsigned channel) { return channel < count ? format->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), format->kind};
}

cudaError_t create_volume(cudaArray_t* array, const CUDA_ARRAY3D_DESCRIPTOR* given) {
  const cudaChannelFormatDesc format = channels_of(at(given).Format, at(given).NumChannels);
  return cudaMalloc3DArray(array, &format, {given->Width, given->Height, given->Depth}, given->Flags);
}

cudaError_t create_array(cudaArray_t* array, const CUDA_ARRAY_DESCRIPTOR* given) {
  const CUDA_ARRAY3D_DESCRIPTOR volume{at(given).Width, given->Height, 0, given->Format, given->NumChannels, 0};
  return create_volume(array, &volume);
}

// Also gives the format of its elements.
cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC& given, cudaChannelFormatDesc& format) {
  cudaResourceDesc out{};
  out.resType = static_cast<cudaResourceType>(given.resType);
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& line = given.res.linear;
    format = channels_of(line.format, line.numChannels);
    out.res.linear = {pointer_to(line.devPtr), format, line.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = given.res.pitch2D;
    format = channels_of(rows.format, rows.numChannels);
    out.res.pitch2D = {pointer_to(rows.devPtr), format, rows.width, rows.height, rows.pitchInBytes};
  } else {
    out.res.array.array = reinterpret_cast<cudaArray_t>(given.res.array.hArray);
    check(cudaGetChannelDesc(&format, out.res.array.array));
  }
  return out;
}

cudaError_t create_texture(cudaTextureObject_t* texture, const CUDA_RESOURCE_DESC* memory,
                           const CUDA_TEXTURE_DESC* given, const cudaResourceViewDesc* view) {
  cudaChannelFormatDesc format{};
  const cudaResourceDesc resource = runtime_resource(at(memory), format);
  const bool scaled =
      (at(given).flags & CU_TRSF_READ_AS_INTEGER) == 0 && format.f != cudaChannelFormatKindFloat && format.x < 32;
  cudaTextureDesc sampling{};
  std::ranges::transform(given->addressMode, sampling.addressMode,
                         [](CUaddress_mode mode) { return static_cast<cudaTextureAddressMode>(mode); });
  std::ranges::copy(given->borderColor, sampling.borderColor);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(given->filterMode);
  sampling.readMode = scaled ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  sampling.normalizedCoords = (given->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 ? 1 : 0;
  sampling.sRGB = (given->flags & CU_TRSF_SRGB) != 0 ? 1 : 0;
  return cudaCreateTextureObject(texture, &resource, &sampling, view);
}

cudaError_t create_surface(cudaSurfaceObject_t* surface, const CUDA_RESOURCE_DESC* memory) {
  cudaChannelFormatDesc format{};
  const cudaResourceDesc resource = runtime_resource(at(memory), format);
  return cudaCreateSurfaceObject(surface, &resource);
}

}  // namespace

WARPSIM_DRIVER(cuArrayCreate_v2, context, create_array);
WARPSIM_DRIVER(cuArray3DCreate_v2, context, create_volume);
WARPSIM_DRIVER(cuArrayDestroy, start, cudaFreeArray);
WARPSIM_DRIVER(cuTexObjectCreate, context, create_texture);
WARPSIM_DRIVER(cuTexObjectDestroy, start, cudaDestroyTextureObject);
WARPSIM_DRIVER(cuSurfObjectCreate, context, create_surface);
WARPSIM_DRIVER(cuSurfObjectDestroy, start, cudaDestroySurfaceObject);

}  // namespace warpsim::cudart
