// Copies and memsets.
#include "tools/driver/api/copies.h"

#include <algorithm>

#include "tools/cudart/client/arrays.h"
#include "tools/cudart/client/memory.h"
#include "tools/driver/api/contexts.h"

namespace warpsim::cudart {
namespace {

template <cudaMemcpyKind kind>
cudaError_t copy_now(void* to, const void* from, std::size_t bytes) {
  return cudaMemcpy(to, from, bytes, kind);
}

template <cudaMemcpyKind kind>
cudaError_t copy_later(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

cudaError_t copy_peer_now(void* to, const Context* its, const void* from, const Context* theirs, std::size_t bytes) {
  return cudaMemcpyPeer(to, gpu_of_context(its), from, gpu_of_context(theirs), bytes);
}

cudaError_t copy_peer_later(void* to, const Context* its, const void* from, const Context* theirs, std::size_t bytes,
                            cudaStream_t stream) {
  return cudaMemcpyPeerAsync(to, gpu_of_context(its), from, gpu_of_context(theirs), bytes, stream);
}

const CUDA_MEMCPY3D& as_volume(const CUDA_MEMCPY3D& copy) { return copy; }

CUDA_MEMCPY3D as_volume(const CUDA_MEMCPY2D& flat) {
  CUDA_MEMCPY3D copy{};
  std::tie(copy.srcXInBytes, copy.srcY, copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
           copy.srcPitch) = std::tie(flat.srcXInBytes, flat.srcY, flat.srcMemoryType, flat.srcHost, flat.srcDevice,
                                     flat.srcArray, flat.srcPitch);
  std::tie(copy.dstXInBytes, copy.dstY, copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
           copy.dstPitch) = std::tie(flat.dstXInBytes, flat.dstY, flat.dstMemoryType, flat.dstHost, flat.dstDevice,
                                     flat.dstArray, flat.dstPitch);
  std::tie(copy.WidthInBytes, copy.Height, copy.Depth) = std::tuple(flat.WidthInBytes, flat.Height, 1);
  return copy;
}

template <typename Description>
cudaError_t copy_shape_now(const Description* copy) {
  const cudaMemcpy3DParms parameters = runtime_copy(as_volume(at(copy)));
  return cudaMemcpy3D(&parameters);
}

template <typename Description>
cudaError_t copy_shape_later(const Description* copy, cudaStream_t stream) {
  const cudaMemcpy3DParms parameters = runtime_copy(as_volume(at(copy)));
  return cudaMemcpy3DAsync(&parameters, stream);
}

template <typename Element>
Fill element_fill(Address to, std::size_t pitch, Element value, std::size_t width, std::size_t height) {
  require(to % sizeof(Element) == 0 && pitch % sizeof(Element) == 0 && width <= SIZE_MAX / sizeof(Element));
  return {{to, pitch}, {width * sizeof(Element), height}, value, sizeof(Element), false, {}};
}

template <typename Element>
void fill_now(Address to, Element value, std::size_t count) {
  run_now(element_fill(to, 0, value, count, 1));
}

template <typename Element>
void fill_later(Address to, Element value, std::size_t count, cudaStream_t stream) {
  run_in(stream, element_fill(to, 0, value, count, 1));
}

template <typename Element>
void fill_rows_now(Address to, std::size_t pitch, Element value, std::size_t width, std::size_t height) {
  run_now(element_fill(to, pitch, value, width, height));
}

template <typename Element>
void fill_rows_later(Address to, std::size_t pitch, Element value, std::size_t width, std::size_t height,
                     cudaStream_t stream) {
  run_in(stream, element_fill(to, pitch, value, width, height));
}

void write_value(cudaStream_t stream, Address to, std::uint32_t value) { fill_later(to, value, 1, stream); }

}  // namespace

// The runtime counts an array's elements where the driver counts bytes.
cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy) {
  cudaMemcpy3DParms out{};
  std::size_t element = 1;
  const auto side = [&](CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, std::size_t pitch,
                        std::size_t rows, cudaPos position) {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    if (type != CU_MEMORYTYPE_ARRAY) {
      void* const first = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(device);
      const cudaPitchedPtr memory{first, pitch == 0 ? copy.WidthInBytes : pitch, 0, rows == 0 ? copy.Height : rows};
      return std::tuple(cudaArray_t{}, memory, position);
    }
    element = array_at(reinterpret_cast<cudaArray_t>(array)).element_bytes();
    require(position.x % element == 0 && copy.WidthInBytes % element == 0);
    position.x /= element;
    return std::tuple(reinterpret_cast<cudaArray_t>(array), cudaPitchedPtr{}, position);
  };
  std::tie(out.srcArray, out.srcPtr, out.srcPos) =
      side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch, copy.srcHeight,
           {copy.srcXInBytes, copy.srcY, copy.srcZ});
  std::tie(out.dstArray, out.dstPtr, out.dstPos) =
      side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch, copy.dstHeight,
           {copy.dstXInBytes, copy.dstY, copy.dstZ});
  out.extent = {copy.WidthInBytes / element, copy.Height, copy.Depth};
  out.kind = cudaMemcpyDefault;
  return out;
}

WARPSIM_DRIVER_IN_STREAM(cuMemcpy, _ptds, copy_now<cudaMemcpyDefault>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyHtoD_v2, _ptds, copy_now<cudaMemcpyHostToDevice>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyDtoH_v2, _ptds, copy_now<cudaMemcpyDeviceToHost>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyDtoD_v2, _ptds, copy_now<cudaMemcpyDeviceToDevice>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyPeer, _ptds, copy_peer_now);
WARPSIM_DRIVER_IN_STREAM(cuMemcpy2D_v2, _ptds, copy_shape_now<CUDA_MEMCPY2D>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpy2DUnaligned_v2, _ptds, copy_shape_now<CUDA_MEMCPY2D>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpy3D_v2, _ptds, copy_shape_now<CUDA_MEMCPY3D>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyAsync, _ptsz, copy_later<cudaMemcpyDefault>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyHtoDAsync_v2, _ptsz, copy_later<cudaMemcpyHostToDevice>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyDtoHAsync_v2, _ptsz, copy_later<cudaMemcpyDeviceToHost>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyDtoDAsync_v2, _ptsz, copy_later<cudaMemcpyDeviceToDevice>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpyPeerAsync, _ptsz, copy_peer_later);
WARPSIM_DRIVER_IN_STREAM(cuMemcpy2DAsync_v2, _ptsz, copy_shape_later<CUDA_MEMCPY2D>);
WARPSIM_DRIVER_IN_STREAM(cuMemcpy3DAsync_v2, _ptsz, copy_shape_later<CUDA_MEMCPY3D>);

WARPSIM_DRIVER_IN_STREAM(cuMemsetD8_v2, _ptds, fill_now<std::uint8_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD16_v2, _ptds, fill_now<std::uint16_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD32_v2, _ptds, fill_now<std::uint32_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D8_v2, _ptds, fill_rows_now<std::uint8_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D16_v2, _ptds, fill_rows_now<std::uint16_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D32_v2, _ptds, fill_rows_now<std::uint32_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD8Async, _ptsz, fill_later<std::uint8_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD16Async, _ptsz, fill_later<std::uint16_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD32Async, _ptsz, fill_later<std::uint32_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D8Async, _ptsz, fill_rows_later<std::uint8_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D16Async, _ptsz, fill_rows_later<std::uint16_t>);
WARPSIM_DRIVER_IN_STREAM(cuMemsetD2D32Async, _ptsz, fill_rows_later<std::uint32_t>);
WARPSIM_DRIVER_IN_STREAM(cuStreamWriteValue32, _ptsz, write_value);
WARPSIM_DRIVER_IN_STREAM(cuStreamWriteValue32_v2, _ptsz, write_value);

}  // namespace warpsim::cudart
