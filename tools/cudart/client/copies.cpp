// Copies and memsets of every shape, as one general request.
#include <cuda_runtime_api.h>

#include "tools/cudart/client/arrays.h"
#include "tools/cudart/client/device.h"
#include "tools/cudart/client/memory.h"
#include "tools/cudart/client/registry.h"

namespace warpsim::cudart {
namespace {

void* within_symbol(const void* symbol, std::size_t offset, std::size_t bytes) {
  const SymbolFacts facts = symbol_at(symbol);
  require(offset <= facts.bytes && bytes <= facts.bytes - offset);
  return pointer_to(facts.address + offset);
}

Copy peer_copy(void* to, int to_gpu, const void* from, int from_gpu, std::size_t bytes) {
  require_device(to_gpu);
  require_device(from_gpu);
  return linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

Copy plane_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, const Extent& extent,
                cudaMemcpyKind kind) {
  return {{number_of(to), to_pitch}, {number_of(from), from_pitch}, extent, direction_of(kind)};
}

Region region_of(const cudaPitchedPtr& memory, const cudaPos& position = {}) {
  const std::size_t slice_pitch = memory.pitch * memory.ysize;
  return {number_of(memory.ptr) + position.z * slice_pitch + position.y * memory.pitch + position.x, memory.pitch,
          slice_pitch};
}

Fill byte_fill(const Region& to, const Extent& extent, int value) {
  return {to, extent, static_cast<std::uint8_t>(value), 1};
}

}  // namespace

Copy to_symbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return linear_copy(within_symbol(symbol, offset, bytes), from, bytes, kind);
}

Copy from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return linear_copy(to, within_symbol(symbol, offset, bytes), bytes, kind);
}

Direction direction_of(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  return static_cast<Direction>(kind);
}

Copy linear_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return plane_copy(to, 0, from, 0, {bytes}, kind);
}

// With an array on either side, widths count its elements; otherwise they count bytes.
Copy volume_copy(const cudaMemcpy3DParms& parameters) {
  cudaArray_const_t either = parameters.srcArray != nullptr ? parameters.srcArray : parameters.dstArray;
  const std::size_t element = either != nullptr ? array_at(either).element_bytes() : 1;
  const Extent extent{parameters.extent.width * element, parameters.extent.height, parameters.extent.depth};
  const auto side = [&](cudaArray_const_t array, const cudaPitchedPtr& memory, const cudaPos& position) {
    require((array == nullptr) != (memory.ptr == nullptr));
    if (array == nullptr) return region_of(memory, position);
    return array_at(array).region(position.x * element, position.y, position.z, extent);
  };
  return {side(parameters.dstArray, parameters.dstPtr, parameters.dstPos),
          side(parameters.srcArray, parameters.srcPtr, parameters.srcPos), extent, direction_of(parameters.kind)};
}

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api([&] { run_now(linear_copy(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run_in(stream, linear_copy(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                         std::size_t height, cudaMemcpyKind kind) {
  return api([&] { run_now(plane_copy(to, to_pitch, from, from_pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run_in(stream, plane_copy(to, to_pitch, from, from_pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return api([&] { run_now(volume_copy(at(parameters))); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return api([&] { run_in(stream, volume_copy(at(parameters))); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_gpu, const void* from, int from_gpu, std::size_t bytes) {
  return api([&] { run_now(peer_copy(to, to_gpu, from, from_gpu, bytes)); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_gpu, const void* from, int from_gpu, std::size_t bytes,
                                cudaStream_t stream) {
  return api([&] { run_in(stream, peer_copy(to, to_gpu, from, from_gpu, bytes)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  return api([&] { run_now(to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run_in(stream, to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  return api([&] { run_now(from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { run_in(stream, from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return api([&] { run_now(byte_fill({number_of(to)}, {bytes}, value)); });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return api([&] { run_in(stream, byte_fill({number_of(to)}, {bytes}, value)); });
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return api([&] { run_now(byte_fill({number_of(to), pitch}, {width, height}, value)); });
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                              cudaStream_t stream) {
  return api([&] { run_in(stream, byte_fill({number_of(to), pitch}, {width, height}, value)); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return api([&] { run_now(byte_fill(region_of(to), {extent.width, extent.height, extent.depth}, value)); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return api([&] { run_in(stream, byte_fill(region_of(to), {extent.width, extent.height, extent.depth}, value)); });
}
}

}  // namespace warpsim::cudart
