// Texture and surface objects. A handle stands for a descriptor in device memory that kernels read.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>

#include "tools/cudart/client/arrays.h"
#include "tools/cudart/client/memory.h"
#include "traces/exec/texture.h"

namespace warpsim::cudart {
namespace {

// CUDA 13 made cudaResourceDesc longer, so only the part that both versions have is touched.
constexpr std::size_t kResourceBytes = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);

struct Object {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
};

std::map<Address, Object>& objects() {
  static auto* const kObjects = new std::map<Address, Object>;
  return *kObjects;
}

const Object& object_at(Address handle) {
  const auto found = objects().find(handle);
  require(found != objects().end());
  return found->second;
}

std::uint32_t side(std::size_t texels) {
  require(texels <= std::numeric_limits<std::uint32_t>::max());
  return std::max(static_cast<std::uint32_t>(texels), 1U);
}

exec::Texture in_format(const cudaChannelFormatDesc& format) {
  if (format.f > cudaChannelFormatKindNone) unsupported("a texture in a packed or compressed format");
  const std::array widths{format.x, format.y, format.z, format.w};
  const auto channels = std::ranges::count(widths, format.x);
  require(format.x > 0 && format.x <= 32 && format.f != cudaChannelFormatKindNone &&
              channels + std::ranges::count(widths, 0) == 4,
          cudaErrorInvalidChannelDescriptor);
  return {.kind = static_cast<exec::ChannelKind>(format.f),
          .channels = static_cast<std::uint8_t>(channels),
          .channel_bits = static_cast<std::uint8_t>(format.x)};
}

exec::Texture describe(const cudaResourceDesc& resource) {
  exec::Texture texture;
  if (resource.resType == cudaResourceTypeLinear) {
    texture = in_format(resource.res.linear.desc);
    require(texture.texel_bytes() > 0, cudaErrorInvalidChannelDescriptor);
    texture.texels = number_of(resource.res.linear.devPtr);
    texture.size[0] = side(resource.res.linear.sizeInBytes / texture.texel_bytes());
    texture.line_pitch = resource.res.linear.sizeInBytes;
    texture.is_buffer = 1;
  } else if (resource.resType == cudaResourceTypePitch2D) {
    texture = in_format(resource.res.pitch2D.desc);
    texture.texels = number_of(resource.res.pitch2D.devPtr);
    texture.size = {side(resource.res.pitch2D.width), side(resource.res.pitch2D.height), 1};
    texture.line_pitch = resource.res.pitch2D.pitchInBytes;
  } else {
    if (resource.resType != cudaResourceTypeArray) unsupported("a mipmapped texture");
    const Array& array = array_at(resource.res.array.array);
    texture = in_format(array.format);
    texture.texels = array.address;
    texture.size = {side(array.extent.width), side(array.extent.height), side(array.extent.depth)};
    texture.line_pitch = array.pitch;
  }
  texture.slice_pitch = texture.line_pitch * texture.size[1];
  return texture;
}

void add_sampling(exec::Texture& texture, const cudaTextureDesc& sampling) {
  if (sampling.sRGB != 0) unsupported("a texture with sRGB conversion");
  std::ranges::transform(sampling.addressMode, texture.address_modes.begin(),
                         [](cudaTextureAddressMode mode) { return static_cast<exec::AddressMode>(mode); });
  texture.linear_filter = sampling.filterMode == cudaFilterModeLinear ? 1 : 0;
  texture.normalized_coordinates = sampling.normalizedCoords != 0 ? 1 : 0;
  texture.normalized_read = sampling.readMode == cudaReadModeNormalizedFloat ? 1 : 0;
  std::ranges::copy(sampling.borderColor, texture.border.begin());
}

Address create(const cudaResourceDesc& resource, const cudaTextureDesc* sampling) {
  Object object;
  std::memcpy(&object.resource, &resource, kResourceBytes);
  exec::Texture texture = describe(object.resource);
  if (sampling != nullptr) {
    object.sampling = *sampling;
    add_sampling(texture, *sampling);
  }
  if (const std::optional<std::string> problem = texture.problem()) {
    ask(Warn{}, bytes_of_text("a texture or surface object was refused: " + *problem));
    throw Failure{cudaErrorInvalidValue};
  }
  const Address handle = exec::handle_of_object(ask(Allocate{sizeof(texture)}, bytes_of(texture)).value);
  objects()[handle] = object;
  return handle;
}

cudaError_t destroy(Address handle) {
  return api([&] {
    if (handle == 0) return;
    require(objects().erase(handle) != 0);
    ask(Free{exec::object_of_handle(handle), false});
  });
}

cudaError_t get_resource(cudaResourceDesc* resource, Address handle) {
  return api([&] { std::memcpy(&at(resource), &object_at(handle).resource, kResourceBytes); });
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return api([&] {
    if (view != nullptr) unsupported("a texture with a resource view");
    require(handle != nullptr);
    *handle = create(at(resource), &at(sampling));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return api([&] {
    require(handle != nullptr && at(resource).resType == cudaResourceTypeArray);
    *handle = create(*resource, nullptr);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) { return destroy(handle); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { return destroy(handle); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
  return get_resource(resource, handle);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  return get_resource(resource, handle);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  return api([&] { at(sampling) = object_at(handle).sampling; });
}
}

}  // namespace warpsim::cudart
