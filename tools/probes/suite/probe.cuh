// What the probes share: timing inside a kernel, and printing.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "probes: %s\n", cudaGetErrorString(status));
  std::exit(2);
}

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline void report(const std::string& name, double value) { std::printf("%s %.10g\n", name.c_str(), value); }
// One point of a series, such as cycles against the length of a chain.
inline void report(const std::string& name, size_t at, double value) { report(name + "/" + std::to_string(at), value); }

// Device memory that nothing has touched.
class Buffer {
 public:
  explicit Buffer(size_t bytes) { check(cudaMalloc(&data_, bytes)); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  template <typename T = char>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
};

struct Bench {
  static constexpr int kResults = 1 << 16;

  std::vector<unsigned> results(size_t count) const {
    check(cudaGetLastError());
    std::vector<unsigned> values(count);
    check(cudaMemcpy(values.data(), out, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
    return values;
  }
  // Of the slowest block of the last launch.
  double cycles(int blocks = 1) const {
    const std::vector<unsigned> times = results(blocks);
    return *std::max_element(times.begin(), times.end());
  }
  // The least of several tries, since the host can only add to it.
  template <typename Launch>
  double nanoseconds(Launch launch) const {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    check(cudaDeviceSynchronize());  // or the launch's own cost would hide behind earlier work
    float least = 1e30f, milliseconds = 0;
    for (int attempt = 0; attempt < tries; ++attempt) {
      check(cudaEventRecord(start));
      launch();
      check(cudaEventRecord(stop));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&milliseconds, start, stop));
      least = std::min(least, milliseconds);
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return least * 1e6;
  }

  int tries = 9;
  int sms = attribute(cudaDevAttrMultiProcessorCount);
  size_t l2_bytes = attribute(cudaDevAttrL2CacheSize);
  Buffer storage{kResults * sizeof(unsigned)};
  unsigned* out = storage.as<unsigned>();
};

// Leaves the block's cycles for the last of `passes` in out[blockIdx.x]; those before it warm the caches.
// `body` returns a value that depends on all its work, so that none is dropped or left in flight.
template <typename Body>
__device__ void timed(unsigned* out, int passes, Body body) {
  __shared__ volatile unsigned sink;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    __syncthreads();
    const long long start = clock64();
    sink = body();
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = static_cast<unsigned>(clock64() - start);
  }
}
