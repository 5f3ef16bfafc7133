// Rates: of the crossbar and L2 in bytes per SM cycle, of DRAM, of atomics, and of starting blocks.
#pragma once

#include "probe.cuh"

// Each block goes round `rows` rows of its own, past L1, so that no reply serves two SMs and all of them fit in L2.
template <bool kWrite>
__global__ void __launch_bounds__(1024) reuse(unsigned* out, uint4* data, unsigned rows, int turns) {
  data += size_t{blockIdx.x} * rows * 1024 + threadIdx.x;
  timed(out, 2, [&] {
    unsigned sum = 0;
#pragma unroll 4
    for (int turn = 0; turn < turns; ++turn) {
      uint4* mine = data + (turn & (rows - 1)) * 1024;
      if (kWrite) __stcg(mine, uint4{sum, rows, sum, rows});
      const uint4 value = kWrite ? uint4{1, 0, 0, 0} : __ldcg(mine);
      sum += value.x ^ value.y ^ value.z ^ value.w;
    }
    if (kWrite) __threadfence();
    return sum;
  });
}

constexpr size_t kRowBytes = 1024 * sizeof(uint4);

// All blocks are resident, so the slowest gives the time.
inline void report_rates(const Bench& bench, const std::string& name, int blocks, unsigned rows, int turns) {
  const Buffer data(rows * kRowBytes * blocks);
  reuse<false><<<blocks, 1024>>>(bench.out, data.as<uint4>(), rows, 2 * turns);
  report(name + ".read_rate", 2.0 * turns * kRowBytes * blocks / bench.cycles(blocks));
  reuse<true><<<blocks, 1024>>>(bench.out, data.as<uint4>(), rows, turns);
  report(name + ".write_rate", 1.0 * turns * kRowBytes * blocks / bench.cycles(blocks));
}

inline void probe_port(const Bench& bench) { report_rates(bench, "sm", 1, 8, 256); }

inline void probe_l2(const Bench& bench) {
  unsigned rows = 1;
  while (2 * rows * kRowBytes * bench.sms <= bench.l2_bytes / 2 && rows < 4) rows *= 2;
  report_rates(bench, "l2", bench.sms, rows, 32);
}

constexpr unsigned kStreamThreads = 256, kStreamDepth = 4;

// Many short blocks keep every SM busy to the end. Without a target it only reads.
__global__ void stream(unsigned* out, const uint4* data, uint4* target) {
  const size_t first = size_t{blockIdx.x} * kStreamDepth * kStreamThreads + threadIdx.x;
  uint4 values[kStreamDepth];
  unsigned sum = 0;
  for (unsigned k = 0; k < kStreamDepth; ++k) values[k] = data[first + k * kStreamThreads];
  for (unsigned k = 0; k < kStreamDepth; ++k) {
    if (target != nullptr) target[first + k * kStreamThreads] = values[k];
    sum += values[k].x ^ values[k].y ^ values[k].z ^ values[k].w;
  }
  if (sum == 12345) *out = sum;
}

// Time against bytes moved. A first launch leaves L2 as the later ones do: clean after reads, dirty after copies.
inline void probe_dram(const Bench& bench) {
  constexpr size_t kBlockBytes = kStreamDepth * kStreamThreads * sizeof(uint4);
  const size_t unit = std::max<size_t>(2 * bench.l2_bytes, 16 << 20) / kBlockBytes;
  const Buffer data(4 * unit * kBlockBytes), copy(4 * unit * kBlockBytes);
  for (uint4* target : {static_cast<uint4*>(nullptr), copy.as<uint4>()}) {
    const auto launch = [&](size_t blocks) { stream<<<blocks, kStreamThreads>>>(bench.out, data.as<uint4>(), target); };
    launch(unit);
    for (const size_t blocks : {unit, 4 * unit}) {
      const double time = bench.nanoseconds([&] { launch(blocks); });
      if (target == nullptr)
        report("dram.read_nanoseconds", blocks * kBlockBytes, time);
      else
        report("dram.copy_nanoseconds", 2 * blocks * kBlockBytes, time);
    }
  }
}

// Every lane adds to one word. The address is not known to be uniform, so the compiler cannot merge the lanes.
template <typename T>
__global__ void contend(unsigned* out, int rounds, unsigned zero) {
  T* word = reinterpret_cast<T*>(out + 1024 + threadIdx.x * zero);
  timed(out, 2, [&] {
    T sum = 0;
    for (int round = 0; round < rounds; ++round) sum += atomicAdd(word, T(zero));
    return static_cast<unsigned>(sum);
  });
}

inline void probe_atomics(const Bench& bench) {
  for (const int rounds : {8, 16, 32}) {
    contend<unsigned><<<1, 1024>>>(bench.out, rounds, 0);
    report("atomic.integer", rounds * 1024, bench.cycles());
    contend<float><<<1, 1024>>>(bench.out, rounds, 0);
    report("atomic.float", rounds * 1024, bench.cycles());
  }
}

__global__ void empty() {}

// Shared memory lets an SM hold one of these at a time. Each notes its SM, its start and its end.
__global__ void occupy(unsigned* out) {
  const long long start = clock64();
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  float x = sm;
#pragma unroll 1
  for (int i = 0; i < 100; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
  reinterpret_cast<uint4*>(out)[blockIdx.x] = {sm, static_cast<unsigned>(start), static_cast<unsigned>(clock64()),
                                               __float_as_uint(x)};
}

inline void probe_blocks(const Bench& bench) {
  for (const int blocks : {20000, 60000, 100000}) {
    report("blocks.nanoseconds", blocks, bench.nanoseconds([&] { empty<<<blocks, 32>>>(); }));
  }
  const int blocks = 6 * bench.sms, shared = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  check(cudaFuncSetAttribute(occupy, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  occupy<<<blocks, 1, shared>>>(bench.out);
  const std::vector<unsigned> notes = bench.results(4 * blocks);
  std::vector<unsigned> gaps;
  for (int later = 0; later < blocks; ++later) {
    int earlier = later - 1;
    while (earlier >= 0 && notes[4 * earlier] != notes[4 * later]) --earlier;
    if (earlier >= 0) gaps.push_back(notes[4 * later + 1] - notes[4 * earlier + 2]);
  }
  std::sort(gaps.begin(), gaps.end());
  report("blocks.gap", gaps[gaps.size() / 2]);
}
