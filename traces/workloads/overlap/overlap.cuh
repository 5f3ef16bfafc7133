// What the overlap programs share: two kinds of kernel, and timing with events.
// Each program prints "name microseconds" lines, the median of as many repeats as its argument says (1 by default).
#pragma once

#include <functional>

#include "../common.cuh"

// Bound by the latency of a chain of multiply-adds, or with enough warps by their rate.
__global__ void iterate(float* values, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = values[i];
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) value = fmaf(value, 0.999f, 0.5f);
  values[i] = value;
}

// Bound by memory.
__global__ void scale(const float4* from, float4* to, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const float4 v = from[i];
    to[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
  }
}

inline cudaStream_t new_stream(int priority = 0) {
  cudaStream_t stream;
  CUDA_CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, priority));
  return stream;
}

template <typename T>
T* pinned_zeros(size_t count) {
  T* values;
  CUDA_CHECK(cudaMallocHost(&values, count * sizeof(T)));
  std::fill_n(values, count, T{});
  return values;
}

class Stopwatch {
 public:
  Stopwatch(int argc, char** argv) : repeats_(argc > 1 ? std::max(1, std::atoi(argv[1])) : 1) {
    CUDA_CHECK(cudaEventCreate(&start_));
    CUDA_CHECK(cudaEventCreate(&stop_));
  }

  // The default stream waits for the others, so by default this times all of the work. An untimed pass goes first.
  void time(const char* name, const std::function<void()>& work, cudaStream_t until = nullptr) const {
    std::vector<float> samples;
    for (int pass = 0; pass <= repeats_; ++pass) {
      CUDA_CHECK(cudaEventRecord(start_));
      work();
      CUDA_CHECK(cudaEventRecord(stop_, until));
      CUDA_CHECK(cudaDeviceSynchronize());
      CUDA_CHECK(cudaGetLastError());
      float milliseconds = 0;
      CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start_, stop_));
      if (pass > 0) samples.push_back(milliseconds);
    }
    std::sort(samples.begin(), samples.end());
    std::printf("%s %.1f\n", name, samples[samples.size() / 2] * 1e3);
  }

 private:
  int repeats_;
  cudaEvent_t start_, stop_;
};
