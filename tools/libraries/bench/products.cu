// Makes the four products by which the cuBLAS stand-in is judged, and some other shapes, each three times. On a GPU,
// profile it once with NVIDIA's cuBLAS and once with the stand-in: see docs/stand-in-libraries.md.
#include <cublas_v2.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

struct Case {
  cudaDataType type;
  cublasComputeType_t compute;
  int m, n, k;
  cublasOperation_t op_a = CUBLAS_OP_T, op_b = CUBLAS_OP_N;
};

// Multiples of 1/8, as floats or as their upper halves.
void* filled(std::size_t count, cudaDataType type) {
  std::vector<float> floats(count);
  std::vector<std::uint16_t> halves(count);
  for (std::size_t i = 0; i < count; ++i) {
    floats[i] = static_cast<float>(static_cast<int>(i * 2654435761 >> 16 & 0xFFFF) % 5 - 2) / 8;
    memcpy(&halves[i], reinterpret_cast<char*>(&floats[i]) + 2, 2);
  }
  void* device = nullptr;
  const std::size_t bytes = count * (type == CUDA_R_32F ? 4 : 2);
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, type == CUDA_R_32F ? static_cast<void*>(floats.data()) : halves.data(), bytes, cudaMemcpyDefault);
  return device;
}

}  // namespace

// With an argument, it makes only the case of that number, once.
int main(int count, char** words) {
  int number = 0;
  cublasHandle_t handle;
  int status = cublasCreate(&handle);
  for (const auto& [type, compute, m, n, k, op_a, op_b] :
       {Case{CUDA_R_16BF, CUBLAS_COMPUTE_32F, 2048, 2048, 2048}, Case{CUDA_R_32F, CUBLAS_COMPUTE_32F, 1024, 1024, 512},
        Case{CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 2048, 1024, 1024},
        Case{CUDA_R_16BF, CUBLAS_COMPUTE_32F, 4096, 1, 4096},
        Case{CUDA_R_16BF, CUBLAS_COMPUTE_32F, 4096, 4096, 4096, CUBLAS_OP_N, CUBLAS_OP_T},
        Case{CUDA_R_16BF, CUBLAS_COMPUTE_32F, 512, 512, 512, CUBLAS_OP_N},
        Case{CUDA_R_32F, CUBLAS_COMPUTE_32F, 2048, 2048, 2048, CUBLAS_OP_N},
        Case{CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 2048, 2048, 2048, CUBLAS_OP_N},
        Case{CUDA_R_32F, CUBLAS_COMPUTE_32F, 4096, 1, 4096, CUBLAS_OP_N}}) {
    if (count > 1 && ++number != std::atoi(words[1])) continue;
    void *a = filled(m * k, type), *b = filled(k * n, type), *c = filled(m * n, type);
    const float alpha = 1, beta = 0;
    for (int repeat = 0; repeat < (count > 1 ? 1 : 3); ++repeat) {
      status |= cublasGemmEx(handle, op_a, op_b, m, n, k, &alpha, a, type, op_a == CUBLAS_OP_N ? m : k, b, type,
                             op_b == CUBLAS_OP_N ? k : n, &beta, c, type, m, compute, CUBLAS_GEMM_DEFAULT);
    }
  }
  return status | cudaDeviceSynchronize();
}
