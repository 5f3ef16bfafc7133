#include "tools/cudart/client/arrays.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>

#include "tools/cudart/client/memory.h"

namespace warpsim::cudart {
namespace {

// An array's handle is the address of its memory.
std::map<Address, Array>& arrays() {
  static auto* const kArrays = new std::map<Address, Array>;
  return *kArrays;
}

Copy into_array(cudaArray_t array, std::size_t byte, std::size_t row, const void* from, std::size_t pitch,
                const Extent& extent, cudaMemcpyKind kind) {
  return {array_at(array).region(byte, row, 0, extent), {number_of(from), pitch}, extent, direction_of(kind)};
}

Copy out_of_array(void* to, std::size_t pitch, cudaArray_const_t array, std::size_t byte, std::size_t row,
                  const Extent& extent, cudaMemcpyKind kind) {
  return {{number_of(to), pitch}, array_at(array).region(byte, row, 0, extent), extent, direction_of(kind)};
}

// The older calls take a run of bytes that wraps from row to row. `visit` gets each rectangle of it, and how many
// bytes came before.
template <typename Visit>
void for_each_rectangle(cudaArray_const_t array, std::size_t byte, std::size_t row, std::size_t bytes, Visit visit) {
  const std::size_t row_bytes = array_at(array).extent.width * array_at(array).element_bytes();
  require(byte < row_bytes);
  for (std::size_t done = 0; done < bytes; byte = 0) {
    const std::size_t width = std::min(row_bytes - byte, bytes - done);
    const Extent extent{width, width == row_bytes ? (bytes - done) / width : 1};
    visit(byte, row, extent, done);
    done += width * extent.height;
    row += extent.height;
  }
}

}  // namespace

Region Array::region(std::size_t byte, std::size_t row, std::size_t slice, const Extent& part) const {
  const auto within = [](std::size_t first, std::size_t count, std::size_t size) {
    return first <= size && count <= size - first;
  };
  require(within(byte, part.width, extent.width * element_bytes()) && within(row, part.height, rows()) &&
          within(slice, part.depth, std::max<std::size_t>(extent.depth, 1)));
  return {address + (slice * rows() + row) * pitch + byte, pitch, pitch * rows()};
}

const Array& array_at(cudaArray_const_t handle) {
  const auto found = arrays().find(number_of(handle));
  require(found != arrays().end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* handle, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&] {
    Array array{.format = at(format), .extent = extent, .flags = flags};
    require(array.element_bytes() > 0 && array.element_bytes() <= 16, cudaErrorInvalidChannelDescriptor);
    constexpr std::size_t kLongestSide = 131072;
    require(handle != nullptr && extent.width > 0 &&
            std::max({extent.width, extent.height, extent.depth}) <= kLongestSide);
    array.pitch = pitch_for(extent.width * array.element_bytes());
    array.address = ask(Allocate{array.pitch * array.rows() * std::max<std::size_t>(extent.depth, 1)}).value;
    arrays()[array.address] = array;
    *handle = pointer_to<cudaArray_t>(array.address);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* handle, const cudaChannelFormatDesc* format, std::size_t width,
                            std::size_t height, unsigned flags) {
  return cudaMalloc3DArray(handle, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t handle) {
  return api([&] {
    if (handle == nullptr) return;
    ask(Free{array_at(handle).address, false});
    arrays().erase(number_of(handle));
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t handle) {
  return api([&] { at(format) = array_at(handle).format; });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return api([&] {
    const Array& array = array_at(handle);
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, std::size_t byte, std::size_t row, const void* from, std::size_t pitch,
                                std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return api([&] { run_now(into_array(to, byte, row, from, pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, std::size_t byte, std::size_t row, const void* from,
                                     std::size_t pitch, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return api([&] { run_in(stream, into_array(to, byte, row, from, pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t byte,
                                  std::size_t row, std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return api([&] { run_now(out_of_array(to, pitch, from, byte, row, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, std::size_t pitch, cudaArray_const_t from, std::size_t byte,
                                       std::size_t row, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return api([&] { run_in(stream, out_of_array(to, pitch, from, byte, row, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, std::size_t to_byte, std::size_t to_row, cudaArray_const_t from,
                                     std::size_t from_byte, std::size_t from_row, std::size_t width, std::size_t height,
                                     cudaMemcpyKind kind) {
  return api([&] {
    const Extent extent{width, height};
    run_now(Copy{array_at(to).region(to_byte, to_row, 0, extent), array_at(from).region(from_byte, from_row, 0, extent),
                 extent, direction_of(kind)});
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, std::size_t first_byte, std::size_t first_row, const void* from,
                              std::size_t bytes, cudaMemcpyKind kind) {
  return api([&] {
    for_each_rectangle(to, first_byte, first_row, bytes, [&](auto byte, auto row, const Extent& part, auto done) {
      run_now(into_array(to, byte, row, static_cast<const char*>(from) + done, part.width, part, kind));
    });
  });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, std::size_t first_byte, std::size_t first_row,
                                std::size_t bytes, cudaMemcpyKind kind) {
  return api([&] {
    for_each_rectangle(from, first_byte, first_row, bytes, [&](auto byte, auto row, const Extent& part, auto done) {
      run_now(out_of_array(static_cast<char*>(to) + done, part.width, from, byte, row, part, kind));
    });
  });
}
}

}  // namespace warpsim::cudart
