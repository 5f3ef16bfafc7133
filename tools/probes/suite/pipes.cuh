// Inside an SM: each pipe's latency and rate, shared and constant memory, branches, tensor cores and code size.
#pragma once

#include <mma.h>

#include "probe.cuh"

constexpr int kUnrolled = 128;

#define STEP(Name, Type, constraint, instruction)                                                                     \
  struct Name {                                                                                                       \
    using Value = Type;                                                                                               \
    __device__ static void step(Value& x, Value y) { asm volatile(instruction : "+" constraint(x) : constraint(y)); } \
  }

// The assembler cannot merge two steps of any of these into one instruction.
STEP(Int32, unsigned, "r", "shf.l.wrap.b32 %0, %0, %1, %1;");
STEP(Multiply, unsigned, "r", "mad.lo.u32 %0, %0, %0, %1;");
STEP(Fp32, float, "f", "fma.rn.f32 %0, %0, %1, %1;");
STEP(Fp16, unsigned, "r", "fma.rn.f16x2 %0, %0, %1, %1;");
STEP(Fp64, double, "d", "fma.rn.f64 %0, %0, %1, %1;");
STEP(Special, float, "f", "ex2.approx.ftz.f32 %0, %0;");
STEP(Shuffle, unsigned, "r", "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;");

template <typename Op, int kChains>
__global__ void chains(unsigned* out, int rounds, unsigned zero) {
  using Value = typename Op::Value;
  const auto y = static_cast<Value>(threadIdx.x * zero);
  Value x[kChains];
  for (int c = 0; c < kChains; ++c) x[c] = static_cast<Value>((threadIdx.x + c + 1) * (zero + c));
  timed(out, 2, [&] {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int k = 0; k < kUnrolled; ++k) Op::step(x[k % kChains], y);
    }
    Value sum = 0;
    for (const Value value : x) sum += value;
    return static_cast<unsigned>(sum);
  });
}

__constant__ unsigned constant_zeros[64];

// Each load gives the address of the next.
template <bool kShared>
__global__ void local_chase(unsigned* out, int rounds, unsigned zero) {
  __shared__ unsigned link;
  unsigned at = kShared ? static_cast<unsigned>(__cvta_generic_to_shared(&link)) : threadIdx.x * zero;
  link = at;
  timed(out, 2, [&] {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int k = 0; k < kUnrolled; ++k) {
        if (kShared)
          asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(at)::"memory");
        else
          at = *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(constant_zeros) + at);
      }
    }
    return at;
  });
}

template <typename Kernel>
void report_series(const Bench& bench, const std::string& name, Kernel kernel, int threads, int per_round) {
  for (const int rounds : {2, 4, 8}) {
    kernel<<<1, threads>>>(bench.out, rounds, 0);
    report(name, rounds * per_round, bench.cycles());
  }
}

// A chain's series gives cycles per instruction, and a stream's cycles per thread instruction of a full SM.
template <typename Op>
void probe_pipe(const Bench& bench, const std::string& name) {
  report_series(bench, name + ".chain", chains<Op, 1>, 32, kUnrolled);
  report_series(bench, name + ".stream", chains<Op, 4>, 1024, kUnrolled * 1024);
}

inline void probe_pipes(const Bench& bench) {
  probe_pipe<Int32>(bench, "int32");
  probe_pipe<Multiply>(bench, "multiply");
  probe_pipe<Fp32>(bench, "fp32");
  probe_pipe<Fp16>(bench, "fp16");
  probe_pipe<Fp64>(bench, "fp64");
  probe_pipe<Special>(bench, "special");
  report_series(bench, "shuffle.chain", chains<Shuffle, 1>, 32, kUnrolled);
  report_series(bench, "shared.chain", local_chase<true>, 32, kUnrolled);
  report_series(bench, "constant.chain", local_chase<false>, 32, kUnrolled);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
template <int kChains>
__global__ void tensor_chains(unsigned* out, int rounds, unsigned zero) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[kChains];
  wmma::fill_fragment(a, half(zero));
  wmma::fill_fragment(b, half(zero));
  for (int i = 0; i < kChains * sums[0].num_elements; ++i) sums[i % kChains].x[i / kChains] = zero + i;
  timed(out, 2, [&] {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int k = 0; k < 32; ++k) wmma::mma_sync(sums[k % kChains], a, b, sums[k % kChains]);
    }
    float total = 0;
    for (int i = 0; i < kChains * sums[0].num_elements; ++i) total += sums[i % kChains].x[i / kChains];
    return static_cast<unsigned>(total);
  });
}
#else
template <int kChains>
__global__ void tensor_chains(unsigned*, int, unsigned) {}
#endif

inline void probe_tensor(const Bench& bench) {
  if (attribute(cudaDevAttrComputeCapabilityMajor) < 7) return;
  constexpr int kWarps = 16, kMultiplyAdds = 16 * 16 * 16;
  report_series(bench, "tensor.chain", tensor_chains<1>, 32, 32);
  report_series(bench, "tensor.stream", tensor_chains<2>, 32 * kWarps, 32 * kWarps * kMultiplyAdds);
}

// A loop of a little under kKiB of code, which every sub-core runs.
template <int kKiB>
__global__ void straight_line(unsigned* out, float seed) {
  float x[8];
  for (int c = 0; c < 8; ++c) x[c] = seed + threadIdx.x + c;
  timed(out, 3, [&] {
#pragma unroll
    for (int k = 0; k < kKiB * 56; ++k) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x[k % 8]));
    return static_cast<unsigned>(x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7]);
  });
}

template <int... kKiB>
void probe_code_sizes(const Bench& bench) {
  ((straight_line<kKiB><<<1, 128>>>(bench.out, 1), report("code.cycles", kKiB << 10, bench.cycles() / (kKiB * 56))),
   ...);
}

inline void probe_code(const Bench& bench) { probe_code_sizes<8, 12, 16, 32, 48>(bench); }
