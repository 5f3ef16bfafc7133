// An mbarrier in shared memory, with a wait that gives up rather than hang the card.
#pragma once

#include "harness.cuh"

__device__ __forceinline__ u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Lets the copy engine see what this thread has written.
__device__ __forceinline__ void fence_for_copies() { asm volatile("fence.proxy.async;" ::: "memory"); }

struct Mbarrier {
  u32 address;

  __device__ __forceinline__ void init(u32 arrivals) const {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  __device__ __forceinline__ void arrive() const {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address) : "memory");
  }
  __device__ __forceinline__ void arrive_expecting(u32 bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }
  // Returns whether the phase ended. Each try may last 10 microseconds.
  __device__ __forceinline__ bool wait(u32 parity = 0) const {
    u32 ended = 0;
#pragma unroll 1
    for (int tries = 0; tries < 100000 && !ended; ++tries) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%1], %2, 10000; selp.u32 %0, 1, 0, p; }"
                   : "=r"(ended) : "r"(address), "r"(parity) : "memory");
    }
    return ended;
  }
};

// The block's own barrier. Every thread must call this, and only once.
__device__ __forceinline__ Mbarrier block_mbarrier(u32 arrivals) {
  __shared__ u64 storage;
  const Mbarrier barrier{shared_address(&storage)};
  if (threadIdx.x == 0) barrier.init(arrivals);
  fence_for_copies();
  __syncthreads();
  return barrier;
}
