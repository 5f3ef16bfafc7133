// One thread follows a ring of pointers and times it with its own clock. Each load needs the one before it, so the
// time per load is the latency of whichever level of memory holds the ring.
using Pointer = unsigned long long;

constexpr int kUnroll = 32;

template <bool kSkipL1>
__device__ Pointer follow(Pointer at) {
  if (kSkipL1) {
    asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at)::"memory");
  } else {
    asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at)::"memory");
  }
  return at;
}

// `loads` is a multiple of kUnroll. `distance` gets how far from the start of the ring the chase ended.
template <bool kSkipL1>
__global__ void chase(const Pointer* ring, int warm_up, int loads, int* latency, volatile Pointer* distance) {
  __shared__ volatile Pointer arrived;  // a store of the pointer makes the clock wait for the load
  Pointer at = reinterpret_cast<Pointer>(ring);
#pragma unroll 1
  for (int load = 0; load < warm_up; ++load) at = follow<kSkipL1>(at);
  arrived = at;
  const long long start = clock64();
#pragma unroll 1
  for (int load = 0; load < loads; load += kUnroll) {
#pragma unroll
    for (int turn = 0; turn < kUnroll; ++turn) at = follow<kSkipL1>(at);
  }
  arrived = at;
  const int cycles = static_cast<int>(clock64() - start);
  *latency = (cycles + loads / 2) / loads;
  *distance = arrived - reinterpret_cast<Pointer>(ring);
}

template __global__ void chase<false>(const Pointer*, int, int, int*, volatile Pointer*);
template __global__ void chase<true>(const Pointer*, int, int, int*, volatile Pointer*);
