// Allocation: device, pitched, pinned and managed memory.
#include "tools/cudart/client/memory.h"

#include <cuda_runtime_api.h>
#include <sys/mman.h>

#include "tools/cudart/client/capture.h"
#include "tools/cudart/client/device.h"
#include "tools/cudart/client/pools.h"
#include "tools/cudart/client/registry.h"

namespace warpsim::cudart {
namespace {

std::size_t product(std::size_t first, std::size_t second) {
  std::size_t result = 0;
  require(!__builtin_mul_overflow(first, second, &result), cudaErrorMemoryAllocation);
  return result;
}

void* allocate(std::size_t bytes) {
  forbid_during_capture();
  return pointer_to(ask(Allocate{bytes}).value);
}

void release(void* pointer, bool host) {
  if (pointer != nullptr) forbid_during_capture();
  const std::uint64_t mapped = ask(Free{number_of(pointer), host}).value;
  note_freed(pointer);
  if (mapped != 0) munmap(pointer, mapped);
}

PointerFacts pointer_facts(const void* pointer) { return ask_for<PointerFacts>(DescribePointer{number_of(pointer)}); }

}  // namespace

void* allocate_shared(std::size_t bytes, MemoryKind kind, unsigned flags) {
  if (bytes == 0) return nullptr;
  const std::uint64_t offset = ask(ReserveShared{bytes}).value;
  // An address decides its L2 slice, so Linux's random ones would change a kernel's cycles from run to run.
  void* const wanted = pointer_to((Address{0x5100} << 32) + offset);
  void* pages =
      mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared_memory_file(), static_cast<off_t>(offset));
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  try {
    ask(AttachShared{number_of(pages), offset, bytes, kind, flags});
  } catch (const Failure&) {
    munmap(pages, bytes);
    throw;
  }
  return pages;
}

std::size_t pitch_for(std::size_t row_bytes) {
  constexpr std::size_t kAlignment = 512;
  require(row_bytes <= static_cast<std::size_t>(device_attribute(cudaDevAttrMaxPitch, 0)));
  return round_up(row_bytes, kAlignment);
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return api([&] {
    at(pointer) = nullptr;
    *pointer = allocate(bytes);
  });
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return api([&] {
    require(pointer != nullptr);
    at(pitch) = pitch_for(width);
    *pointer = allocate(product(*pitch, height));
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return api([&] {
    require(pointer != nullptr);
    const std::size_t pitch = pitch_for(extent.width);
    *pointer = {allocate(product(product(pitch, extent.height), extent.depth)), pitch, extent.width, extent.height};
  });
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return api([&] {
    require(pointer != nullptr && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost));
    forbid_during_capture();
    *pointer = allocate_shared(bytes, MemoryKind::managed, flags);
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return api([&] {
    require(pointer != nullptr && flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    forbid_during_capture();
    *pointer = allocate_shared(bytes, MemoryKind::pinned, flags);
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return api([&] { release(pointer, false); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api([&] { release(pointer, true); });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return api([&] {
    require(device_pointer != nullptr && flags == 0);
    const MemoryKind kind = pointer_facts(pointer).kind;
    require(kind == MemoryKind::pinned || kind == MemoryKind::managed);
    share_if_registered(pointer);
    *device_pointer = pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api([&] {
    const PointerFacts facts = pointer_facts(pointer);
    require(facts.kind == MemoryKind::pinned);
    at(flags) = facts.flags | cudaHostAllocMapped;
  });
}

// Field by field, because the struct is longer in CUDA 13.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] {
    cudaPointerAttributes& out = at(attributes);
    const PointerFacts facts = pointer_facts(pointer);
    const bool known = facts.kind != MemoryKind::pageable;
    out.type = static_cast<cudaMemoryType>(facts.kind);
    out.device = known ? facts.gpu : cudaInvalidDeviceId;
    out.devicePointer = known ? const_cast<void*>(pointer) : nullptr;
    out.hostPointer = facts.kind == MemoryKind::device ? nullptr : const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return api([&] {
    if (free != nullptr) *free = ask(FreeMemory{}).value;
    if (total != nullptr) *total = device_facts().memory_bytes;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&] { at(pointer) = pointer_to(symbol_at(symbol).address); });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return api([&] { at(bytes) = symbol_at(symbol).bytes; });
}
}

}  // namespace warpsim::cudart
