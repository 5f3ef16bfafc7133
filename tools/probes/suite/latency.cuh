// Load-to-use latency of each level of the memory, and the footprints at which it steps up.
#pragma once

#include "probe.cuh"

constexpr size_t kKiB = 1024, kMiB = 1024 * kKiB;

// Link i of `count` lies in page i % pages, at a line of its own.
struct Ring {
  char* base;
  unsigned count, pages;
  size_t page_bytes, stride;

  __host__ __device__ char** link(unsigned i) const {
    return reinterpret_cast<char**>(base + i % pages * page_bytes + i * stride % page_bytes);
  }
};

__global__ void link_ring(Ring ring) {
  for (unsigned i = threadIdx.x; i < ring.count; i += blockDim.x)
    *ring.link(i) = reinterpret_cast<char*>(ring.link((i + 1) % ring.count));
}

template <bool kThroughL1>
__global__ void chase(unsigned* out, char* start, int steps, int passes) {
  timed(out, passes, [&] {
#pragma unroll 16
    for (int step = 0; step < steps; ++step) {
      if (kThroughL1)
        asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(start)::"memory");
      else
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(start)::"memory");
    }
    return static_cast<unsigned>(reinterpret_cast<size_t>(start));
  });
}

// Times loads one by one. It needs no links, so the memory can be as cold as the caller left it.
__global__ void single_loads(unsigned* out, const char* base, size_t stride, int count) {
  __shared__ volatile unsigned sink;
#pragma unroll 1
  for (int i = 0; i < count; ++i, base += stride) {
    unsigned value;
    const long long start = clock64();
    asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(value) : "l"(base) : "memory");
    sink = value;
    out[i] = static_cast<unsigned>(clock64() - start);
  }
}

__global__ void evict(unsigned* out, const uint4* data, size_t count) {
  unsigned sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += data[i].x;
  if (sum == 12345) *out = sum;
}

template <bool kThroughL1>
double ring_latency(const Bench& bench, const Ring& ring) {
  link_ring<<<1, 256>>>(ring);
  chase<kThroughL1><<<1, 1>>>(bench.out, ring.base, ring.count, 2);
  return bench.cycles() / ring.count;
}

inline std::vector<unsigned> sorted_latencies(const Bench& bench, const char* base, size_t stride, int count) {
  single_loads<<<1, 1>>>(bench.out, base, stride, count);
  std::vector<unsigned> times = bench.results(count);
  std::sort(times.begin(), times.end());
  return times;
}

inline void probe_latency(const Bench& bench) {
  constexpr int kLinks = 1024;
  const Buffer near(16 * kMiB), evictor(3 * bench.l2_bytes);
  const Ring lines{near.as(), 64, 1, 16 * kMiB, 128};
  link_ring<<<1, 256>>>(lines);
  for (const int steps : {256, 512, 1024}) {
    chase<true><<<1, 1>>>(bench.out, lines.base, steps, 2);
    report("l1.chain", steps, bench.cycles());
  }
  report("l2.latency", ring_latency<false>(bench, {near.as(), kLinks, 1, 16 * kMiB, 1152}));

  // A few loads between the links bring back the translations, and none of the links.
  const Ring spread{near.as(), kLinks, 1, 16 * kMiB, 8 * kKiB + 256};
  link_ring<<<1, 256>>>(spread);
  evict<<<4 * bench.sms, 256>>>(bench.out, evictor.as<uint4>(), 3 * bench.l2_bytes / sizeof(uint4));
  single_loads<<<1, 1>>>(bench.out, near.as() + 128, kMiB, 16);
  chase<false><<<1, 1>>>(bench.out, spread.base, kLinks, 1);
  report("dram.latency", bench.cycles() / kLinks);

  // With two partitions, half of the misses cross the link between them.
  const std::vector<unsigned> misses = sorted_latencies(bench, near.as() + 9 * kMiB, 4 * kKiB + 256, kLinks);
  report("dram.latency_spread", misses[kLinks * 7 / 10] - misses[kLinks * 2 / 10]);
}

inline void probe_clock(const Bench& bench) {
  const Buffer near(2 * kMiB);
  ring_latency<false>(bench, {near.as(), 64, 1, 2 * kMiB, 128});
  for (const int steps : {2000, 8000, 16000}) {
    const double time = bench.nanoseconds([&] { chase<false><<<1, 1>>>(bench.out, near.as(), steps, 1); });
    report("clock.nanoseconds", static_cast<size_t>(bench.cycles()), time);
  }
}

// The largest footprint, to 1 KiB, whose chase is still as fast as a small one's.
inline void probe_l1_size(const Bench& bench) {
  check(cudaFuncSetAttribute(chase<true>, cudaFuncAttributePreferredSharedMemoryCarveout, 0));
  const Buffer near(2 * kMiB);
  const auto latency = [&](unsigned kib) { return ring_latency<true>(bench, {near.as(), kib * 8, 1, 2 * kMiB, 128}); };
  const double limit = 1.25 * latency(4);
  unsigned fits = 4, spills = 1028;
  while (spills - fits > 1) {
    const unsigned middle = (fits + spills) / 2;
    (latency(middle) < limit ? fits : spills) = middle;
  }
  report("l1.capacity", fits * kKiB);
}

// The rings always have as many lines, all of which L2 holds, so only translation changes.
inline void probe_tlb(const Bench& bench) {
  constexpr unsigned kLinks = 1024;
  size_t free_bytes = 0, total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  const size_t bytes = std::min(free_bytes / 8 * 7, 32 * kMiB * kLinks) / (32 * kMiB) * (32 * kMiB);
  const Buffer wide(bytes);

  // No earlier probe has reached the far half, and a copy from the host fills no TLB.
  const auto fresh = static_cast<unsigned>(std::min<size_t>(64, bytes / (64 * kMiB)));
  const Ring untouched{wide.as() + bytes - fresh * 32 * kMiB, fresh, fresh, 32 * kMiB, 0};
  for (unsigned i = 0; i < untouched.count; ++i) {
    char** next = untouched.link((i + 1) % untouched.count);
    check(cudaMemcpy(untouched.link(i), &next, sizeof next, cudaMemcpyHostToDevice));
  }
  const Buffer evictor(3 * bench.l2_bytes);
  evict<<<4 * bench.sms, 256>>>(bench.out, evictor.as<uint4>(), 3 * bench.l2_bytes / sizeof(uint4));
  chase<false><<<1, 1>>>(bench.out, untouched.base, untouched.count, 1);
  report("tlb.miss_latency", bench.cycles() / untouched.count);

  for (unsigned pages = 4; pages <= 256; pages *= 2) {
    report("tlb.small_pages", pages, ring_latency<false>(bench, {wide.as(), kLinks, pages, 2 * kMiB, 1152}));
  }
  // Two entries are left for the code and the results.
  for (unsigned pages = 32; pages / 2 < bytes / (32 * kMiB); pages *= 2) {
    const auto used = static_cast<unsigned>(std::min<size_t>(pages, bytes / (32 * kMiB)));
    report("tlb.large_pages", used, ring_latency<false>(bench, {wide.as(), kLinks, used - 2, 32 * kMiB, 1152}));
  }
}
