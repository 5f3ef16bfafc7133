// The product of a 16 x 256 and a 256 x 16 matrix of floats, in five precisions. Each kernel is one warp, and prints
// its worst relative error against sums in FP64. Every input is first multiplied by `scale`.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>

namespace wmma = nvcuda::wmma;

constexpr int kSide = 16, kDepth = 256;

// `a` holds rows and `b` columns.
template <typename Real>
__device__ Real dot(const float* a, const float* b, float scale, int element) {
  Real sum = 0;
#pragma unroll 1
  for (int k = 0; k < kDepth; ++k) {
    sum += Real(scale * a[element / kSide * kDepth + k]) * Real(scale * b[element % kSide * kDepth + k]);
  }
  return sum;
}

__device__ __noinline__ void judge(const char* name, const float* a, const float* b, float scale, const float* c) {
  __syncwarp();
  float worst = 0;
#pragma unroll 1
  for (int element = threadIdx.x; element < kSide * kSide; element += 32) {
    const double exact = dot<double>(a, b, scale, element);
    const float error = fabs((c[element] - exact) / exact);
    worst = error <= worst ? worst : error;
  }
  for (int apart = 16; apart > 0; apart /= 2) worst = fmaxf(worst, __shfl_xor_sync(~0U, worst, apart));
  if (threadIdx.x == 0) printf("%-20s scale %-6g error %8.1e\n", name, scale, worst);
}

// `Input` is the type that the tensor cores multiply, `Stored` how it lies in memory, and `Sum` the type they add in.
template <typename Input, typename Stored, typename Sum, int kStep>
__device__ void on_tensor_cores(const char* name, const float* a, const float* b, float scale) {
  __shared__ __align__(32) Stored a_tile[kSide * kStep], b_tile[kSide * kStep];
  __shared__ __align__(32) Sum sums[kSide * kSide];
  __shared__ float c[kSide * kSide];
  wmma::fragment<wmma::matrix_a, kSide, kSide, kStep, Input, wmma::row_major> a_part;
  wmma::fragment<wmma::matrix_b, kSide, kSide, kStep, Input, wmma::col_major> b_part;
  wmma::fragment<wmma::accumulator, kSide, kSide, kStep, Sum> sum;
  wmma::fill_fragment(sum, Sum(0.0f));
#pragma unroll 1
  for (int start = 0; start < kDepth; start += kStep) {
#pragma unroll 1
    for (int i = threadIdx.x; i < kSide * kStep; i += 32) {
      const int from = i / kStep * kDepth + start + i % kStep;
      const auto rounded = [](float x) { return Stored(sizeof(Stored) == 4 ? wmma::__float_to_tf32(x) : x); };
      a_tile[i] = rounded(scale * a[from]);
      b_tile[i] = rounded(scale * b[from]);
    }
    __syncwarp();
    wmma::load_matrix_sync(a_part, a_tile, kStep);
    wmma::load_matrix_sync(b_part, b_tile, kStep);
    wmma::mma_sync(sum, a_part, b_part, sum);
  }
  wmma::store_matrix_sync(sums, sum, kSide, wmma::mem_row_major);
  __syncwarp();
#pragma unroll 1
  for (int element = threadIdx.x; element < kSide * kSide; element += 32) c[element] = sums[element];
  judge(name, a, b, scale, c);
}

extern "C" __global__ void fp32(const float* a, const float* b, float scale) {
  __shared__ float c[kSide * kSide];
#pragma unroll 1
  for (int element = threadIdx.x; element < kSide * kSide; element += 32) c[element] = dot<float>(a, b, scale, element);
  judge("FP32 lanes", a, b, scale, c);
}

extern "C" __global__ void tf32(const float* a, const float* b, float scale) {
  on_tensor_cores<wmma::precision::tf32, float, float, 8>("TF32 with FP32 sums", a, b, scale);
}

extern "C" __global__ void fp16(const float* a, const float* b, float scale) {
  on_tensor_cores<half, half, float, 16>("FP16 with FP32 sums", a, b, scale);
}

extern "C" __global__ void fp16_sums(const float* a, const float* b, float scale) {
  on_tensor_cores<half, half, half, 16>("FP16 with FP16 sums", a, b, scale);
}

extern "C" __global__ void bf16(const float* a, const float* b, float scale) {
  on_tensor_cores<__nv_bfloat16, __nv_bfloat16, float, 16>("BF16 with FP32 sums", a, b, scale);
}
