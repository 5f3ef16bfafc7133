// Kernels for the energy fit. Each of the first group stresses one part; the second group is kept out of the fit.
// usage: power --measure    on a card: loops each kernel for two seconds and prints its watts as CSV
//        power [--held-out] on warpsim: launches each kernel, or only the second group
#include <mma.h>

#include <optional>

#include "power.cuh"

constexpr int kThreads = 256, kChains = 8;

__device__ unsigned thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned thread_count() { return gridDim.x * blockDim.x; }
__device__ unsigned scrambled(unsigned x) { return (x ^ x >> 15) * 0x85EBCA77u + 0x9E3779B1u; }
// From 1 to 2. Power follows how many bits change, so no kernel works on zeros.
__device__ float noise(unsigned x) { return __uint_as_float(scrambled(scrambled(x)) >> 9 | 0x3f800000); }

__global__ void fill(float* data, unsigned count) {
  for (unsigned i = thread_id(); i < count; i += thread_count()) data[i] = noise(i) - 1.5f;
}

template <typename T, typename Step>
__device__ void chains(int rounds, float* sink, Step step) {
  T x[kChains], sum = 0;
  for (int c = 0; c < kChains; ++c) x[c] = static_cast<T>(noise(thread_id() * kChains + c) * (T(0.5) ? 1 : 2e9f));
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < 8 * kChains; ++k) x[k % kChains] = step(x[k % kChains], x[(k + 3) % kChains]);
  }
  for (const T value : x) sum += value;
  if (sum == T(12345)) *sink = 1;
}

// This map is chaotic and stays between -2 and 2.
__device__ void multiply_add(int rounds, float* sink) {
  chains<float>(rounds, sink, [](float x, float) { return fmaf(x, x, -1.9999f); });
}

__global__ void nothing() {}
__global__ void fp32(int rounds, float* sink) { multiply_add(rounds, sink); }
__global__ void fp32_few_sms(int rounds, float* sink) { multiply_add(rounds, sink); }
__global__ void fp32_one_warp(int rounds, float* sink) { multiply_add(rounds, sink); }
__global__ void fp32_few_lanes(int rounds, float* sink) {
  if (threadIdx.x % 32 < 4) multiply_add(rounds, sink);
}
__global__ void fp32_three_operands(int rounds, float* sink) {
  const float bias = -0.2f * noise(thread_id());
  chains<float>(rounds, sink, [=](float x, float y) { return __saturatef(fmaf(x, -y, 1.2f + bias)); });
}
__global__ void fp64(int rounds, float* sink) {
  chains<double>(rounds, sink, [](double x, double) { return fma(x, x, -1.9999); });
}
__global__ void logic(int rounds, float* sink) {
  chains<unsigned>(rounds, sink, [](unsigned x, unsigned y) { return __funnelshift_l(x, y, 7) + y; });
}
__global__ void integer_multiply(int rounds, float* sink) {
  chains<unsigned>(rounds, sink, [](unsigned x, unsigned y) { return x * 0x9E3779B1u + y; });
}
__global__ void special(int rounds, float* sink) {
  chains<float>(rounds, sink, [](float x, float) { return __sinf(x * 5); });
}
__global__ void shuffle(int rounds, float* sink) {
  chains<float>(rounds, sink, [](float x, float) { return __shfl_xor_sync(~0u, x, 5); });
}

__global__ void shared_reads(int rounds, float* sink) {
  __shared__ unsigned table[2048];
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) table[i] = scrambled(scrambled(i));
  __syncthreads();
  unsigned sum = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int k = 0; k < 32; ++k) sum ^= static_cast<volatile unsigned*>(table)[threadIdx.x + 32 * k];
  }
  if (sum == 12345) *sink = 1;
}

namespace wmma = nvcuda::wmma;
using FragmentA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using FragmentB = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major>;
using FragmentC = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__global__ void tensor(int rounds, float* sink) {
  FragmentA a[2];
  FragmentB b[2];
  FragmentC c[4];
  for (int i = 0; i < 2 * a[0].num_elements; ++i) {
    a[i % 2].x[i / 2] = noise(thread_id() * 64 + i) - 1.5f;
    b[i % 2].x[i / 2] = noise(thread_id() * 64 + 32 + i) - 1.5f;
  }
  for (FragmentC& sums : c) wmma::fill_fragment(sums, 0);
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 4; ++i) wmma::mma_sync(c[i], a[i / 2], b[i % 2], c[i]);
  }
  if (c[0].x[0] + c[1].x[4] + c[2].x[0] + c[3].x[4] + c[0].x[4] + c[1].x[0] + c[2].x[4] + c[3].x[0] == 12345) *sink = 1;
}

// `mask` keeps the accesses inside a footprint, which decides the level that serves them.
template <bool kThroughL1>
__device__ void read(const uint4* data, unsigned count, unsigned mask, unsigned stride, float* sink) {
  unsigned sum = 0;
#pragma unroll 4
  for (unsigned i = thread_id(); i < count; i += thread_count()) {
    const uint4 value = kThroughL1 ? data[i * stride & mask] : __ldcg(data + (i * stride & mask));
    sum += value.x ^ value.y ^ value.z ^ value.w;
  }
  if (sum == 12345) *sink = 1;
}
__device__ void write(uint4* data, unsigned count, unsigned mask) {
  for (unsigned i = thread_id(); i < count; i += thread_count()) {
    const unsigned bits = scrambled(i);
    data[i & mask] = {bits, bits * 77, bits * 991, bits * 7771};
  }
}

__global__ void l1_reads(const uint4* data, unsigned count, float* sink) { read<true>(data, count, 4095, 1, sink); }
__global__ void l2_reads(const uint4* data, unsigned count, float* sink) {
  read<false>(data, count, (1 << 18) - 1, 1, sink);
}
__global__ void dram_reads(const uint4* data, unsigned count, float* sink) { read<false>(data, count, ~0u, 1, sink); }
__global__ void l2_scattered_reads(const uint4* data, unsigned count, float* sink) {
  read<false>(data, count, (1 << 18) - 1, 9871, sink);
}
__global__ void l2_writes(uint4* data, unsigned count) { write(data, count, (1 << 18) - 1); }
__global__ void dram_writes(uint4* data, unsigned count) { write(data, count, ~0u); }

// Warps that are resident, and nearly always waiting.
__global__ void waiting(const unsigned* data, int steps, float* sink) {
  unsigned at = blockIdx.x;
  for (int step = 0; step < steps; ++step) at = __ldcg(data + (at + step) % 65536);
  if (at == 12345) *sink = 1;
}

__global__ void triad(const float* a, const float* b, float* c) {
  c[thread_id()] = a[thread_id()] + 3 * b[thread_id()];
}

__global__ void stencil(int width, const float* in, float* out) {
  const unsigned i = thread_id() + width;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

template <typename T>
__device__ void tiled_product(int n, int depth, const float* a, const float* b, float* c) {
  __shared__ T tile_a[16][64], tile_b[16][64];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16, row = blockIdx.x / (n / 64) * 64,
            column = blockIdx.x % (n / 64) * 64;
  T sums[4][4] = {};
  for (int k0 = 0; k0 < depth; k0 += 16) {
    for (int i = threadIdx.x; i < 16 * 64; i += kThreads) {
      tile_a[i / 64][i % 64] = a[(k0 + i / 64) * n + row + i % 64];
      tile_b[i / 64][i % 64] = b[(k0 + i / 64) * n + column + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] += tile_a[k][y * 4 + i / 4] * tile_b[k][x * 4 + i % 4];
    }
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i) c[(row + y * 4 + i / 4) * n + column + x * 4 + i % 4] = sums[i / 4][i % 4];
}
__global__ void sgemm(int n, int depth, const float* a, const float* b, float* c) {
  tiled_product<float>(n, depth, a, b, c);
}
__global__ void dgemm(int n, int depth, const float* a, const float* b, float* c) {
  tiled_product<double>(n, depth, a, b, c);
}

__global__ void to_half(const float* in, half* out) { out[thread_id()] = in[thread_id()]; }

__global__ void tensor_gemm(int n, int depth, const half* a, const half* b, float* c) {
  const int warp = thread_id() / 32, row = warp / (n / 32) * 32, column = warp % (n / 32) * 32;
  FragmentA left[2];
  FragmentB right[2];
  FragmentC sums[4];
  for (FragmentC& sum : sums) wmma::fill_fragment(sum, 0);
  for (int k = 0; k < depth; k += 16) {
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + 16 * i) * depth + k, depth);
      wmma::load_matrix_sync(right[i], b + (column + 16 * i) * depth + k, depth);
    }
    for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
  }
  for (int i = 0; i < 4; ++i)
    wmma::store_matrix_sync(c + (row + i / 2 * 16) * n + column + i % 2 * 16, sums[i], n, wmma::mem_row_major);
}

__global__ void gravity(const float4* bodies, float* out) {
  __shared__ float4 tile[kThreads];
  const float4 self = bodies[thread_id()];
  tile[threadIdx.x] = bodies[threadIdx.x];
  __syncthreads();
  float3 pull = {0, 0, 0};
  for (const float4 other : tile) {
    const float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
    const float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), scale = other.w * inverse * inverse * inverse;
    pull.x += scale * x, pull.y += scale * y, pull.z += scale * z;
  }
  out[thread_id()] = pull.x + pull.y + pull.z;
}

__global__ void transpose(int n, const float* in, float* out) {
  __shared__ float tile[32][33];
  const int x = threadIdx.x % 32, row = blockIdx.x / (n / 32) * 32, column = blockIdx.x % (n / 32) * 32;
  for (int y = threadIdx.x / 32; y < 32; y += 8) tile[y][x] = in[(row + y) * n + column + x];
  __syncthreads();
  for (int y = threadIdx.x / 32; y < 32; y += 8) out[(column + y) * n + row + x] = tile[x][y];
}

__global__ void histogram(const unsigned* data, unsigned count, unsigned* bins) {
  __shared__ unsigned own[kThreads];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = thread_id(); i < count; i += thread_count()) atomicAdd(&own[(data[i] >> 10) % kThreads], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void softmax_rows(const float* in, float* out) {
  const unsigned first = thread_id() / 32 * 256 + threadIdx.x % 32;
  float weights[8], sum = 0;
  for (int k = 0; k < 8; ++k) sum += weights[k] = expf(in[first + 32 * k]);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  for (int k = 0; k < 8; ++k) out[first + 32 * k] = weights[k] / sum;
}

__global__ void sparse_rows(const float* values, const float* x, float* y) {
  float sum = 0;
  for (unsigned k = 0; k < 16; ++k) {
    const unsigned at = k * thread_count() + thread_id();
    sum += values[at] * x[scrambled(at) >> 12];
  }
  y[thread_id()] = sum;
}

__global__ void escape_time(int width, float* out) {
  const float a = -2 + 2.5f * (thread_id() % width) / width, b = -1.2f + 2.4f * (thread_id() / width) / width;
  int steps = 0;
  for (float x = 0, y = 0; steps < 100 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + a;
    y = 2 * x * y + b, x = next;
  }
  out[thread_id()] = steps;
}

__global__ void hashes(const unsigned* in, unsigned* out) {
  unsigned a = in[thread_id()], b = thread_id();
  for (int round = 0; round < 64; ++round) {
    a = scrambled(a + b);
    b = __funnelshift_l(b, b, 13) ^ a;
  }
  out[thread_id()] = a ^ b;
}

__global__ void option_prices(const float* in, float* out) {
  const float spot = 100 + 50 * in[thread_id()], years = 1 + in[thread_id() + thread_count()];
  const float spread = 0.3f * sqrtf(years), d = (logf(spot / 100) + 0.065f * years) / spread;
  out[thread_id()] = spot * normcdff(d) - 100 * expf(-0.02f * years) * normcdff(d - spread);
}

// On warpsim, a kernel whose data may stay in the caches is launched twice: the second is like a turn of the loop.
#define RUN(times, kernel, blocks, threads, ...) \
  run(#kernel, times, [&](cudaStream_t stream) { kernel<<<blocks, threads, 0, stream>>>(__VA_ARGS__); })

int main(int argc, char** argv) {
  const auto given = [&](const char* flag) { return argc > 1 && std::strcmp(argv[1], flag) == 0; };
  std::optional<PowerMeter> meter;
  if (given("--measure")) meter.emplace();
  bool held_out = false;
  const auto run = [&](const char* kernel, int times, const std::function<void(cudaStream_t)>& launch) {
    if (meter) return meter->measure(kernel, held_out, launch);
    for (int i = 0; i < times && (held_out || !given("--held-out")); ++i) launch(nullptr);
  };

  int sms = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  constexpr unsigned kMi = 1 << 20, kFloats = 24 * kMi;
  DeviceArray<float> source(kFloats), target(kFloats);
  DeviceArray<half> halves(kMi);
  float *in = source.data(), *out = target.data();
  const auto* vectors = reinterpret_cast<uint4*>(in);
  const auto* words = reinterpret_cast<unsigned*>(in);
  fill<<<4 * sms, kThreads>>>(in, kFloats);
  to_half<<<kMi / kThreads, kThreads>>>(in, halves.data());

  RUN(1, nothing, 1, 32);
  RUN(1, waiting, 4 * sms, kThreads, words, 100, out);
  RUN(1, fp32, 2 * sms, kThreads, 80, out);
  RUN(1, fp32_few_sms, sms / 4, 2 * kThreads, 120, out);
  RUN(1, fp32_one_warp, sms, 32, 400, out);
  RUN(1, fp32_few_lanes, 2 * sms, kThreads, 80, out);
  RUN(1, fp32_three_operands, 2 * sms, kThreads, 80, out);
  RUN(1, fp64, 2 * sms, kThreads, 50, out);
  RUN(1, logic, 2 * sms, kThreads, 40, out);
  RUN(1, integer_multiply, 2 * sms, kThreads, 50, out);
  RUN(1, special, 2 * sms, kThreads, 14, out);
  RUN(1, shuffle, 2 * sms, kThreads, 25, out);
  RUN(1, shared_reads, 2 * sms, kThreads, 50, out);
  RUN(1, tensor, 2 * sms, kThreads, 120, out);
  RUN(1, l1_reads, 4 * sms + 1, kThreads, vectors, 24 * kMi, out);
  RUN(2, l2_reads, 4 * sms, kThreads, vectors, 6 * kMi, out);
  RUN(2, l2_scattered_reads, 4 * sms, kThreads, vectors, 2 * kMi, out);
  RUN(2, l2_writes, 4 * sms, kThreads, reinterpret_cast<uint4*>(out), 4 * kMi);
  RUN(2, dram_writes, 8 * sms, kThreads, reinterpret_cast<uint4*>(out), kFloats / 4);
  RUN(2, dram_reads, 8 * sms, kThreads, vectors, kFloats / 4, out);

  held_out = true;
  RUN(2, triad, 8 * kMi / kThreads, kThreads, in, in + 8 * kMi, out);
  RUN(2, stencil, 2 * kMi / kThreads, kThreads, 2048, in, out);
  RUN(2, transpose, 3072 * 3072 / 1024, kThreads, 3072, in, out);
  RUN(2, histogram, 4 * sms, kThreads, words, 4 * kMi, reinterpret_cast<unsigned*>(out));
  RUN(2, softmax_rows, 8 * kMi / 8 / kThreads, kThreads, in, out);
  RUN(2, sparse_rows, 512, kThreads, in + kMi, in, out);
  RUN(2, option_prices, kMi / kThreads, kThreads, in, out);
  RUN(2, sgemm, 256, kThreads, 1024, 160, in, in + kMi, out);
  RUN(2, dgemm, 256, kThreads, 1024, 96, in, in + kMi, out);
  RUN(2, tensor_gemm, 128, kThreads, 1024, 512, halves.data(), halves.data() + kMi / 2, out);
  RUN(1, gravity, 2 * sms, kThreads, reinterpret_cast<float4*>(in), out);
  RUN(1, escape_time, 640 * 640 / kThreads, kThreads, 640, out);
  RUN(1, hashes, 2048, kThreads, words, reinterpret_cast<unsigned*>(out));
  CUDA_CHECK(cudaDeviceSynchronize());
}
