// Serving language models: each run of 16 tokens passes through its own low-rank adapter, in BF16 on the tensor cores.
#include <cuda_bf16.h>

#include "../common.cuh"

using Brain = __nv_bfloat16;
using Pair = __nv_bfloat162;
constexpr int kHidden = 3072, kRank = 16, kChunks = kHidden / 8;

__device__ void multiply(float* c, uint2 upper, uint2 lower, uint2 b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
}

// Eight warps split the sum. Both operands take its terms in the same shuffled order, so that loads can be wide.
__global__ void shrink(const uint4* __restrict__ x, const uint4* __restrict__ down, const int* __restrict__ adapter,
                       Brain* __restrict__ low) {
  __shared__ float parts[8][16 * kRank];
  const int warp = threadIdx.x / 32, row = threadIdx.x % 32 / 4, quad = threadIdx.x % 4;
  x += (blockIdx.x * 16 + row) * kChunks, down += (adapter[blockIdx.x] * kRank + row) * kChunks;
  float sum[2][4] = {};
#pragma unroll 4
  for (int step = 0; step < kChunks / 32; ++step) {
    const int k = step * 32 + warp * 4 + quad;
    const uint4 upper = x[k], lower = x[8 * kChunks + k];
    for (int n = 0; n < 2; ++n) {
      const uint4 b = down[n * 8 * kChunks + k];
      multiply(sum[n], {upper.x, upper.y}, {lower.x, lower.y}, {b.x, b.y});
      multiply(sum[n], {upper.z, upper.w}, {lower.z, lower.w}, {b.z, b.w});
    }
  }
  for (int i = 0; i < 8; ++i)
    parts[warp][(row + i % 4 / 2 * 8) * kRank + i / 4 * 8 + quad * 2 + i % 2] = sum[i / 4][i % 4];
  __syncthreads();
  float total = 0;
  for (int w = 0; w < 8; ++w) total += parts[w][threadIdx.x];
  low[blockIdx.x * 16 * kRank + threadIdx.x] = total;
}

__global__ void expand(const uint2* __restrict__ low, const uint2* __restrict__ up, const int* __restrict__ adapter,
                       Pair* __restrict__ y) {
  const int row = threadIdx.x % 32 / 4, quad = threadIdx.x % 4, token = blockIdx.y * 16 + row;
  const uint2 upper = low[token * 4 + quad], lower = low[(token + 8) * 4 + quad];
  up += adapter[blockIdx.y] * kHidden * 4;
#pragma unroll
  for (int n = 0; n < 8; ++n) {
    const int column = blockIdx.x * 256 + threadIdx.x / 32 * 64 + n * 8;
    Pair &first = y[(token * kHidden + column) / 2 + quad], &second = (&first)[4 * kHidden];
    float sum[4] = {__low2float(first), __high2float(first), __low2float(second), __high2float(second)};
    multiply(sum, upper, lower, up[(column + row) * 4 + quad]);
    first = __floats2bfloat162_rn(sum[0], sum[1]), second = __floats2bfloat162_rn(sum[2], sum[3]);
  }
}

int main() {
  const int tokens = 3072, adapters = 24, size = adapters * kRank * kHidden;
  const auto x = random_reals<Brain>(tokens * kHidden, 1), y = random_reals<Brain>(x.size(), 2);
  const auto down = random_reals<Brain>(size, 3, -0.05f, 0.05f), up = random_reals<Brain>(size, 4, -0.25f, 0.25f);
  const auto adapter = random_ints(tokens / 16, 5, adapters);
  DeviceArray<Brain> dx(x), dy(y), ddown(down), dup(up), low(tokens * kRank);
  DeviceArray<int> dadapter(adapter);
  shrink<<<tokens / 16, 256>>>((uint4*)dx.data(), (uint4*)ddown.data(), dadapter.data(), low.data());
  expand<<<dim3(kHidden / 256, tokens / 16), 128>>>((uint2*)low.data(), (uint2*)dup.data(), dadapter.data(),
                                                    (Pair*)dy.data());
  const auto all = dy.to_host();
  std::vector<float> got, want;
  for (int token = 0; token < tokens; token += 13) {
    const int base = adapter[token / 16] * kRank * kHidden, at = token * kHidden;
    float small[kRank] = {};
    for (int r = 0; r < kRank; ++r)
      for (int k = 0; k < kHidden; ++k) small[r] += float(x[at + k]) * float(down[base + r * kHidden + k]);
    for (int k = 0; k < kHidden; ++k) {
      float sum = y[at + k];
      for (int r = 0; r < kRank; ++r) sum += small[r] * float(up[base + k * kRank + r]);
      got.push_back(all[at + k]), want.push_back(sum);
    }
  }
  Checks checks;
  checks.close("adapted", got, want, 2e-2);
  return checks.exit_code();
}
