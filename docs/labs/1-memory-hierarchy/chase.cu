// Pointer chases. Each load gives the address of the next, so no two overlap, and the time per load is the latency of
// whichever level of memory holds the ring. Launch one block of 32 threads.
#include <cstdio>

using Pointer = unsigned long long;

constexpr int kUnroll = 32;

__device__ volatile Pointer arrived;  // storing the pointer here makes the clock wait for the last load

template <bool kSkipL1>
__device__ Pointer follow(Pointer at) {
  if (kSkipL1) {
    asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at)::"memory");
  } else {
    asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at)::"memory");
  }
  return at;
}

template <bool kSkipL1>
__device__ int cycles_per_load(const void* ring, int loads) {
  Pointer at = reinterpret_cast<Pointer>(ring);
  const long long start = clock64();
#pragma unroll 1
  for (int load = 0; load < loads; load += kUnroll) {
#pragma unroll
    for (int turn = 0; turn < kUnroll; ++turn) at = follow<kSkipL1>(at);
  }
  arrived = at;
  return (static_cast<int>(clock64() - start) + loads / 2) / loads;
}

// Lays a ring of pointers `stride` bytes apart, and reads it once to fill the caches. The whole warp helps.
template <bool kSkipL1>
__device__ void make_ring(char* memory, long long bytes, long long stride) {
#pragma unroll 1
  for (long long at = threadIdx.x * stride; at < bytes; at += 32 * stride) {
    *reinterpret_cast<char**>(memory + at) = memory + (at + stride < bytes ? at + stride : 0);
  }
  __threadfence();
#pragma unroll 1
  for (long long at = threadIdx.x * stride; at < bytes; at += 32 * stride) {
    if (follow<kSkipL1>(reinterpret_cast<Pointer>(memory + at)) == 0) __trap();
  }
  __syncwarp();
}

extern "C" __global__ void chase(char* memory, int kib, int stride) {
  make_ring<false>(memory, kib * 1024LL, stride);
  if (threadIdx.x != 0) return;
  printf("ring %5d KiB, stride %3d: %4d cycles a load\n", kib, stride, cycles_per_load<false>(memory, 4096));
}

// One pointer in each page of 2 MiB. The loads skip L1, and the whole ring is a few lines of L2.
extern "C" __global__ void pages(char* memory, int count) {
  constexpr long long kStride = (2 << 20) + 128;
  make_ring<true>(memory, count * kStride, kStride);
  if (threadIdx.x != 0) return;
  printf("%3d pages: %4d cycles a load\n", count, cycles_per_load<true>(memory, 1024));
}

// One lap of a ring that the host made, and that the GPU has never touched.
extern "C" __global__ void first_touch(const Pointer* ring, int loads) {
  if (threadIdx.x != 0) return;
  printf("first touch: %4d cycles a load\n", cycles_per_load<true>(ring, loads));
}
