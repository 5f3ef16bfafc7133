// Arrays of any of cuBLAS's types, with a copy on the host in which the expected results are worked out.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <complex>
#include <cstdio>
#include <string>
#include <vector>

using Number = std::complex<double>;

inline int failures = 0;

inline void expect(bool holds, const std::string& what) {
  if (!holds) std::printf("FAIL %s\n", what.c_str());
  failures += holds ? 0 : 1;
}

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__)
#define SUCCEEDS(...) EXPECT((__VA_ARGS__) == 0)

// Calls `use` with a value of the type's real part.
template <typename Use>
void with_part(cudaDataType type, Use use) {
  if (type == CUDA_R_16F) return use(__half{});
  if (type == CUDA_R_16BF) return use(__nv_bfloat16{});
  if (type == CUDA_R_8F_E4M3) return use(__nv_fp8_e4m3{});
  if (type == CUDA_R_8F_E5M2) return use(__nv_fp8_e5m2{});
  if (type == CUDA_R_8I) return use(static_cast<signed char>(0));
  if (type == CUDA_R_32I) return use(0);
  return type == CUDA_R_64F || type == CUDA_C_64F ? use(0.0) : use(0.0f);
}

// It starts with small whole numbers, whose products and sums are exact in any order.
struct Array {
  cudaDataType type;
  int parts = type == CUDA_C_32F || type == CUDA_C_64F ? 2 : 1, bytes = 0;
  std::vector<Number> values;
  char* device = nullptr;

  Array(cudaDataType of, std::size_t count) : type(of), values(count) {
    static unsigned state = 1;
    const auto next = [] { return static_cast<int>((state = state * 1664525 + 1013904223) >> 20) % 5 - 2; };
    for (Number& value : values) value = Number(next(), parts == 2 ? next() : 0);
    with_part(type, [&](auto part) { bytes = parts * sizeof part; });
    cudaMalloc(&device, count * bytes);
    upload();
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(device); }

  template <typename T = void>
  T* at(std::size_t index = 0) const {
    return reinterpret_cast<T*>(device + index * bytes);
  }

  double& part(std::size_t index) { return reinterpret_cast<double*>(values.data())[index * 2 / parts]; }

  void upload() {
    with_part(type, [&](auto zero) {
      std::vector<decltype(zero)> stored(values.size() * parts);
      for (std::size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<decltype(zero)>(part(i));
      cudaMemcpy(device, stored.data(), values.size() * bytes, cudaMemcpyHostToDevice);
    });
  }

  // Whether the device holds `values`, rounded to the type.
  bool matches(double tolerance = 0) {
    bool same = true;
    with_part(type, [&](auto zero) {
      std::vector<decltype(zero)> stored(values.size() * parts);
      same = cudaMemcpy(stored.data(), device, values.size() * bytes, cudaMemcpyDeviceToHost) == cudaSuccess;
      for (std::size_t i = 0; i < stored.size(); ++i) {
        const auto wanted = static_cast<double>(static_cast<decltype(zero)>(part(i)));
        same = same && std::abs(static_cast<double>(stored[i]) - wanted) <= tolerance * (1 + std::abs(wanted));
      }
    });
    return same;
  }
};
