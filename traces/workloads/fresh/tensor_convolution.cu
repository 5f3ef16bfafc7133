// Image classification: a 3x3 convolution with bias and ReLU, as an implicit matrix product on the tensor cores.
#include <cuda_fp16.h>
#include <mma.h>

#include "../common.cuh"

using namespace nvcuda::wmma;
constexpr int kSide = 56, kChannels = 64, kTile = 128, kPitch = kChannels + 8;

// The pixel under a tap of the filter, or -1 beyond the edge.
__host__ __device__ int under(int pixel, int tap) {
  const int dx = tap % 3 - 1, dy = tap / 3 - 1;
  const unsigned x = pixel % kSide + dx, y = pixel / kSide % kSide + dy;
  return x < kSide && y < kSide ? pixel + dy * kSide + dx : -1;
}

__global__ void __launch_bounds__(128) convolve(const uint4* __restrict__ in, const uint4* __restrict__ weights,
                                                const float2* __restrict__ bias, half2* __restrict__ out) {
  __shared__ __align__(32) float staged[kTile][kPitch];  // holds the operands first
  const auto pixels = reinterpret_cast<half(*)[kPitch]>(staged), filter = pixels + kTile;
  const int lane = threadIdx.x % 32, top = threadIdx.x / 32 * 32, first = blockIdx.x * kTile, part = threadIdx.x % 8;
  fragment<accumulator, 16, 16, 16, float> sum[8];
  for (auto& tile : sum) fill_fragment(tile, 0.0f);
  for (int tap = 0; tap < 9; ++tap) {
#pragma unroll
    for (int pass = 0; pass < 8; ++pass) {
      const int row = pass * 16 + threadIdx.x / 8, from = under(first + row, tap);
      reinterpret_cast<uint4*>(pixels[row])[part] = from < 0 ? uint4{} : in[from * 8 + part];
      if (pass < 4) reinterpret_cast<uint4*>(filter[row])[part] = weights[(tap * kChannels + row) * 8 + part];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kChannels; k += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> a[2];
      fragment<matrix_b, 16, 16, 16, half, row_major> b;
      for (int m = 0; m < 2; ++m) load_matrix_sync(a[m], &pixels[top + m * 16][k], kPitch);
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        load_matrix_sync(b, &filter[k][n * 16], kPitch);
        for (int m = 0; m < 2; ++m) mma_sync(sum[m * 4 + n], a[m], b, sum[m * 4 + n]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) store_matrix_sync(&staged[top + i / 4 * 16][i % 4 * 16], sum[i], kPitch, mem_row_major);
  __syncwarp();
  const float2 shift = bias[lane];
  for (int row = top; row < top + 32; ++row) {
    const float2 value = reinterpret_cast<float2*>(staged[row])[lane];
    out[(first + row) * 32 + lane] = __floats2half2_rn(fmaxf(value.x + shift.x, 0), fmaxf(value.y + shift.y, 0));
  }
}

int main() {
  const int n = 24 * kSide * kSide;
  const auto in = random_reals<half>(n * kChannels, 1);
  const auto weights = random_reals<half>(9 * kChannels * kChannels, 2, -0.1f, 0.1f);
  const auto bias = random_reals(kChannels, 3);
  DeviceArray<half> din(in), dweights(weights), out(in.size());
  DeviceArray<float> dbias(bias);
  convolve<<<n / kTile, 128>>>((uint4*)din.data(), (uint4*)dweights.data(), (float2*)dbias.data(), (half2*)out.data());
  const auto all = out.to_host();
  const std::vector<float> wide(weights.begin(), weights.end());
  std::vector<float> got, want;
  for (int pixel = 0; pixel < n; pixel += 61) {
    auto sum = bias;
    for (int k = 0; k < 9 * kChannels; ++k) {
      const int from = under(pixel, k / kChannels);
      const float value = from < 0 ? 0.0f : float(in[from * kChannels + k % kChannels]);
      for (int c = 0; c < kChannels; ++c) sum[c] += value * wide[k * kChannels + c];
    }
    for (int c = 0; c < kChannels; ++c) got.push_back(all[pixel * kChannels + c]), want.push_back(fmaxf(sum[c], 0));
  }
  Checks checks;
  checks.close("activations", got, want, 2e-3);
  return checks.exit_code();
}
