// Allocation, pools, and what an address points at. A CUdeviceptr is passed as a pointer is.
#include "tools/cudart/client/versions/shared.h"
#include "tools/driver/api/contexts.h"

namespace warpsim::cudart {
namespace {

void allocate_device(void** pointer, std::size_t bytes) {
  require(bytes > 0);
  check(cudaMalloc(pointer, bytes));
  current_context()->allocations.insert(*pointer);
}

void allocate_pitched(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height, unsigned element) {
  require(width > 0 && height > 0 && (element == 4 || element == 8 || element == 16));
  check(cudaMallocPitch(pointer, pitch, width, height));
  current_context()->allocations.insert(*pointer);
}

void allocate_managed(void** pointer, std::size_t bytes, unsigned flags) {
  require(bytes > 0);
  check(cudaMallocManaged(pointer, bytes, flags));
  current_context()->allocations.insert(*pointer);
}

void free_device(void* pointer) {
  check(cudaFree(pointer));
  forget_allocation(pointer);
}

void get_address_range(Address* first, std::size_t* bytes, Address address) {
  const auto range = ask_for<SymbolFacts>(FindRange{address});
  require(range.bytes != 0, CUDA_ERROR_NOT_FOUND);
  if (first != nullptr) *first = range.address;
  if (bytes != nullptr) *bytes = range.bytes;
}

// For memory that CUDA does not know, each is zero.
void write_pointer_attribute(void* out, CUpointer_attribute attribute, Address address, const PointerFacts& facts) {
  const bool known = facts.kind != MemoryKind::pageable;
  const auto put = [&]<typename T>(T value) { at(static_cast<T*>(out)) = known ? value : T{}; };
  const auto range = [&] { return ask_for<SymbolFacts>(FindRange{address}); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(context_on(facts.gpu));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(facts.kind == MemoryKind::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(facts.kind == MemoryKind::device ? Address{0} : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(facts.kind == MemoryKind::managed ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(facts.gpu);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put(true);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(range().address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(range().bytes);
    default:
      unsupported("pointer attribute " + std::to_string(attribute));
  }
}

void get_pointer_attribute(void* out, CUpointer_attribute attribute, Address address) {
  const auto facts = ask_for<PointerFacts>(DescribePointer{address});
  require(facts.kind != MemoryKind::pageable);
  require(facts.kind != MemoryKind::device || attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER);
  write_pointer_attribute(out, attribute, address, facts);
}

void get_pointer_attributes(unsigned count, const CUpointer_attribute* attributes, void** outs, Address address) {
  require(attributes != nullptr && outs != nullptr);
  const auto facts = ask_for<PointerFacts>(DescribePointer{address});
  for (unsigned index = 0; index < count; ++index)
    write_pointer_attribute(outs[index], attributes[index], address, facts);
}

}  // namespace

WARPSIM_DRIVER(cuMemGetInfo_v2, context, cudaMemGetInfo);
WARPSIM_DRIVER(cuMemAlloc_v2, context, allocate_device);
WARPSIM_DRIVER(cuMemAllocPitch_v2, context, allocate_pitched);
WARPSIM_DRIVER(cuMemAllocManaged, context, allocate_managed);
WARPSIM_DRIVER(cuMemFree_v2, start, free_device);
WARPSIM_DRIVER(cuMemGetAddressRange_v2, context, get_address_range);
WARPSIM_DRIVER(cuPointerGetAttribute, start, get_pointer_attribute);
WARPSIM_DRIVER(cuPointerGetAttributes, start, get_pointer_attributes);

WARPSIM_DRIVER(cuMemAllocHost_v2, context, cudaMallocHost);
WARPSIM_DRIVER(cuMemHostAlloc, context, cudaHostAlloc);
WARPSIM_DRIVER(cuMemFreeHost, start, cudaFreeHost);
WARPSIM_DRIVER(cuMemHostRegister, context, cudaHostRegister);
WARPSIM_DRIVER(cuMemHostRegister_v2, context, cudaHostRegister);
WARPSIM_DRIVER(cuMemHostUnregister, start, cudaHostUnregister);
WARPSIM_DRIVER(cuMemHostGetDevicePointer_v2, context, cudaHostGetDevicePointer);
WARPSIM_DRIVER(cuMemHostGetFlags, context, cudaHostGetFlags);

WARPSIM_DRIVER(cuMemAdvise, context, check_managed);
WARPSIM_DRIVER(cuMemAdvise_v2, context, check_managed);
WARPSIM_DRIVER_IN_STREAM(cuMemPrefetchAsync, _ptsz, check_managed);
WARPSIM_DRIVER_IN_STREAM(cuMemPrefetchAsync_v2, _ptsz, check_managed);

WARPSIM_DRIVER_IN_STREAM(cuMemAllocAsync, _ptsz, cudaMallocAsync);
WARPSIM_DRIVER_IN_STREAM(cuMemAllocFromPoolAsync, _ptsz, cudaMallocFromPoolAsync);
WARPSIM_DRIVER_IN_STREAM(cuMemFreeAsync, _ptsz, cudaFreeAsync);
WARPSIM_DRIVER(cuDeviceGetDefaultMemPool, start, cudaDeviceGetDefaultMemPool);
WARPSIM_DRIVER(cuDeviceGetMemPool, start, cudaDeviceGetMemPool);
WARPSIM_DRIVER(cuDeviceSetMemPool, start, cudaDeviceSetMemPool);
WARPSIM_DRIVER(cuMemPoolCreate, start, cudaMemPoolCreate);
WARPSIM_DRIVER(cuMemPoolDestroy, start, cudaMemPoolDestroy);
WARPSIM_DRIVER(cuMemPoolGetAttribute, start, cudaMemPoolGetAttribute);
WARPSIM_DRIVER(cuMemPoolSetAttribute, start, cudaMemPoolSetAttribute);
WARPSIM_DRIVER(cuMemPoolGetAccess, start, cudaMemPoolGetAccess);
WARPSIM_DRIVER(cuMemPoolSetAccess, start, cudaMemPoolSetAccess);
WARPSIM_DRIVER(cuMemPoolTrimTo, start, cudaMemPoolTrimTo);

WARPSIM_DRIVER(cuIpcGetMemHandle, context, cudaIpcGetMemHandle);
WARPSIM_DRIVER(cuIpcOpenMemHandle, context, cudaIpcOpenMemHandle);
WARPSIM_DRIVER(cuIpcOpenMemHandle_v2, context, cudaIpcOpenMemHandle);
WARPSIM_DRIVER(cuIpcCloseMemHandle, context, cudaIpcCloseMemHandle);
WARPSIM_DRIVER(cuIpcGetEventHandle, context, cudaIpcGetEventHandle);
WARPSIM_DRIVER(cuIpcOpenEventHandle, context, cudaIpcOpenEventHandle);

}  // namespace warpsim::cudart
