// Neural graphics: points on rays are encoded by hashed grids, then pass through a small fused network on tensor cores.
#include <cuda_fp16.h>
#include <mma.h>

#include "../common.cuh"

using namespace nvcuda::wmma;
constexpr int kPoints = 131072, kLevels = 16, kTable = 1 << 17, kWidth = 2 * kLevels;
constexpr int kLayers = 4, kSquare = kWidth * kWidth, kPitch = 136;

__host__ __device__ float2 features(const half2* table, const float* point, int level) {
  const float cells = (2 + level % 2) << (level / 2 + 3);
  const float x = point[0] * cells, y = point[1] * cells, z = point[2] * cells;
  const uint32_t i = x, j = y, k = z;
  float2 sum{};
  for (int c = 0; c < 8; ++c) {
    const uint32_t hash = (i + c % 2) ^ (j + c / 2 % 2) * 0x9e3779b1u ^ (k + c / 4) * 0x85ebca6bu;
    const float weight = (c & 1 ? x - i : 1 - (x - i)) * (c & 2 ? y - j : 1 - (y - j)) * (c & 4 ? z - k : 1 - (z - k));
    const float2 value = __half22float2(table[level * kTable + hash % kTable]);
    sum.x += weight * value.x, sum.y += weight * value.y;
  }
  return sum;
}

__global__ void encode(const half2* __restrict__ table, const float* __restrict__ points, half* __restrict__ coded) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, level = blockIdx.y;
  const float2 value = features(table, points + i * 3, level);
  coded[2 * level * kPoints + i] = value.x, coded[(2 * level + 1) * kPoints + i] = value.y;
}

// A warp keeps the activations of 32 points in its own columns of shared memory, between the layers.
__global__ void infer(const half* __restrict__ coded, const half* __restrict__ weights, half* __restrict__ out) {
  __shared__ __align__(32) half active[kWidth][kPitch];
  const int column = threadIdx.x / 32 * 32, first = blockIdx.x * 128 + column;
#pragma unroll
  for (int layer = 0; layer < kLayers; ++layer) {
    const half* from = layer == 0 ? coded + first : &active[0][column];
    const int pitch = layer == 0 ? kPoints : kPitch;
    fragment<matrix_b, 16, 16, 16, half, row_major> in[4];
    for (int i = 0; i < 4; ++i) load_matrix_sync(in[i], from + i / 2 * 16 * pitch + i % 2 * 16, pitch);
    __syncwarp();
#pragma unroll
    for (int m = 0; m < kWidth; m += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> w[2];
      for (int k = 0; k < 2; ++k) load_matrix_sync(w[k], weights + (layer * kWidth + m) * kWidth + k * 16, kWidth);
      for (int n = 0; n < 2; ++n) {
        fragment<accumulator, 16, 16, 16, half> sum;
        fill_fragment(sum, half(0.0f));
        for (int k = 0; k < 2; ++k) mma_sync(sum, w[k], in[k * 2 + n], sum);
        for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = __hmax(sum.x[i], half(0.0f));
        if (layer < kLayers - 1) store_matrix_sync(&active[m][column + n * 16], sum, kPitch, mem_row_major);
        if (layer == kLayers - 1) store_matrix_sync(out + m * kPoints + first + n * 16, sum, kPoints, mem_row_major);
      }
    }
    __syncwarp();
  }
}

int main() {
  const auto table = random_reals<half>(kLevels * kTable * 2, 1, -2, 2);
  const auto weights = random_reals<half>(kLayers * kSquare, 2, -0.4f, 0.4f);
  const auto ends = random_reals(kPoints / 64 * 6, 3, 0, 1);
  std::vector<float> points, got, want;
  for (int i = 0; i < kPoints * 3; ++i) {
    const float *end = &ends[i / 192 * 6 + i % 3], along = i / 3 % 64 / 256.0f;
    points.push_back(end[0] + along * (end[3] - end[0]));
  }
  DeviceArray<half> dtable(table), dweights(weights), coded(kWidth * kPoints), out(kWidth * kPoints);
  DeviceArray<float> dpoints(points);
  encode<<<dim3(kPoints / 256, kLevels), 256>>>((half2*)dtable.data(), dpoints.data(), coded.data());
  infer<<<kPoints / 128, 128>>>(coded.data(), dweights.data(), out.data());
  const auto all = out.to_host();
  for (int i = 0; i < kPoints; i += 101) {
    float in[kWidth];
    for (int l = 0; l < kLevels; ++l) {
      const float2 pair = features((half2*)table.data(), &points[i * 3], l);
      in[2 * l] = pair.x, in[2 * l + 1] = pair.y;
    }
    for (int layer = 0; layer < kLayers; ++layer) {
      float sum[kWidth] = {};
      for (int j = 0; j < kSquare; ++j) sum[j / kWidth] += float(weights[layer * kSquare + j]) * in[j % kWidth];
      for (int j = 0; j < kWidth; ++j) in[j] = fmaxf(sum[j], 0);
    }
    for (int j = 0; j < kWidth; ++j) got.push_back(all[j * kPoints + i]), want.push_back(in[j]);
  }
  Checks checks;
  checks.close("field", got, want, 2e-2);
  return checks.exit_code();
}
