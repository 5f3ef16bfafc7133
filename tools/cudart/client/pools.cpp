#include "tools/cudart/client/pools.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/cudart/client/device.h"

namespace warpsim::cudart {
namespace {

struct MemoryPool {
  int gpu = 0;
  std::uint64_t limit = 0;  // 0 for none
  std::uint64_t used = 0, most_used = 0, most_reserved = 0, release_threshold = 0;
  std::map<cudaMemPoolAttr, int> policies{};  // of reuse, each 1 at first
  std::set<int> peers{};
};

// The default pool of a GPU has its number plus 1.
struct MemoryPools {
  std::map<Handle, MemoryPool> all;
  std::map<int, Handle> current;
  std::map<void*, std::pair<Handle, std::uint64_t>> allocations;
  Handle next = kMostGpus + 1;
};

MemoryPools& pools() {
  static auto* const kPools = new MemoryPools;  // static destructors may still free memory
  return *kPools;
}

Handle default_pool(int gpu) {
  require_device(gpu);
  return pools().all.try_emplace(static_cast<Handle>(gpu) + 1, MemoryPool{gpu}).first->first;
}

Handle current_pool(int gpu) {
  const auto chosen = pools().current.find(gpu);
  return chosen != pools().current.end() ? chosen->second : default_pool(gpu);
}

MemoryPool& pool_at(cudaMemPool_t handle) {
  const auto found = pools().all.find(number_of(handle));
  require(found != pools().all.end());
  return found->second;
}

void allocate_from(cudaMemPool_t handle, void** pointer, std::size_t bytes, cudaStream_t stream) {
  at(pointer) = nullptr;
  MemoryPool& pool = pool_at(handle);
  require(pool.limit == 0 || bytes <= pool.limit - pool.used, cudaErrorMemoryAllocation);
  const Message answer = ask(AllocateInStream{bytes, stream_handle(stream), pool.gpu});
  *pointer = pointer_to(answer.value);
  const bool belongs_to_graph = !answer.body.empty();
  if (bytes == 0 || belongs_to_graph) return;
  pools().allocations[*pointer] = {number_of(handle), bytes};
  pool.used += bytes;
  pool.most_used = std::max(pool.most_used, pool.used);
  pool.most_reserved = std::max(pool.most_reserved, pool.used);
}

bool is_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

// Freed memory goes back at once, so a pool reserves just what is used.
std::uint64_t& amount_of(MemoryPool& pool, cudaMemPoolAttr attribute) {
  if (attribute == cudaMemPoolAttrReleaseThreshold) return pool.release_threshold;
  if (attribute == cudaMemPoolAttrReservedMemHigh) return pool.most_reserved;
  if (attribute == cudaMemPoolAttrUsedMemHigh) return pool.most_used;
  require(attribute == cudaMemPoolAttrReservedMemCurrent || attribute == cudaMemPoolAttrUsedMemCurrent);
  return pool.used;
}

int gpu_at(const cudaMemLocation& location) {
  if (location.type > cudaMemLocationTypeDevice) unsupported("a memory pool on the host");
  require(location.type == cudaMemLocationTypeDevice && location.id >= 0 && location.id < device_facts().gpus);
  return location.id;
}

}  // namespace

void note_freed(void* pointer) {
  const auto entry = pools().allocations.extract(pointer);
  if (entry.empty()) return;
  const auto pool = pools().all.find(entry.mapped().first);
  if (pool != pools().all.end()) pool->second.used -= entry.mapped().second;
}

extern "C" {

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return api([&] {
    const int gpu = ask_for<StreamFacts>(DescribeStream{stream_handle(stream)}).gpu;
    allocate_from(pointer_to<cudaMemPool_t>(current_pool(gpu)), pointer, bytes, stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return api([&] { allocate_from(pool, pointer, bytes, stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&] {
    ask(FreeInStream{number_of(pointer), stream_handle(stream)});
    note_freed(pointer);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int gpu) {
  return api([&] { at(pool) = pointer_to<cudaMemPool_t>(default_pool(gpu)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int gpu) {
  return api([&] { at(pool) = pointer_to<cudaMemPool_t>(current_pool(gpu)); });
}

cudaError_t cudaDeviceSetMemPool(int gpu, cudaMemPool_t pool) {
  return api([&] {
    require_device(gpu);
    require(pool_at(pool).gpu == gpu);
    pools().current[gpu] = number_of(pool);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api([&] {
    require(pool != nullptr && at(properties).allocType == cudaMemAllocationTypePinned);
    MemoryPool made{gpu_at(properties->location)};
#if CUDART_VERSION >= 12020
    made.limit = properties->maxSize;
#endif
    pools().all[pools().next] = made;
    *pool = pointer_to<cudaMemPool_t>(pools().next++);
  });
}

// What it has given out stays valid until it is freed.
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api([&] {
    require(number_of(pool) > kMostGpus && pools().all.erase(number_of(pool)) != 0);
    std::erase_if(pools().current, [&](const auto& entry) { return entry.second == number_of(pool); });
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    MemoryPool& found = pool_at(pool);
    if (is_policy(attribute)) {
      found.policies[attribute] = at(static_cast<int*>(value));
      return;
    }
    const std::uint64_t wanted = at(static_cast<std::uint64_t*>(value));
    std::uint64_t& amount = amount_of(found, attribute);
    const bool is_mark = attribute != cudaMemPoolAttrReleaseThreshold;  // which can only be reset
    require(&amount != &found.used && (!is_mark || wanted == 0));
    amount = is_mark ? found.used : wanted;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    if (is_policy(attribute)) {
      at(static_cast<int*>(value)) = pool_at(pool).policies.try_emplace(attribute, 1).first->second;
    } else {
      at(static_cast<std::uint64_t*>(value)) = amount_of(pool_at(pool), attribute);
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t /*bytes*/) {
  return api([&] { pool_at(pool); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list, std::size_t count) {
  return api([&] {
    MemoryPool& found = pool_at(pool);
    for (const cudaMemAccessDesc& access : std::span(&at(list), count)) {
      const int gpu = gpu_at(access.location);
      const bool enabled = access.flags != cudaMemAccessFlagsProtNone;
      require(enabled || gpu != found.gpu, cudaErrorInvalidDevice);
      ask(GrantPoolAccess{gpu, found.gpu, enabled});
      found.peers.erase(gpu);
      if (enabled) found.peers.insert(gpu);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return api([&] {
    const MemoryPool& found = pool_at(pool);
    const int gpu = gpu_at(at(location));
    at(flags) =
        gpu == found.gpu || found.peers.contains(gpu) ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}
}

}  // namespace warpsim::cudart
