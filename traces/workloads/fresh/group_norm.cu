// Diffusion models: BF16 activations, channels last, are normalised by groups of channels and pass through SiLU.
#include <cuda_bf16.h>

#include "../common.cuh"

using Brain = __nv_bfloat16;
constexpr int kPixels = 4096, kChannels = 512, kGroups = 32, kVectors = kChannels / 8, kRows = 32;
constexpr float kCount = kPixels * kChannels / kGroups;

struct alignas(16) Eight {
  Brain value[8];
};

__global__ void moments(const Eight* __restrict__ in, float* sums) {
  __shared__ float parts[4][kGroups * 2];
  float sum = 0, squares = 0;
  for (int row = threadIdx.y; row < kRows; row += 4) {
    const Eight eight = in[(blockIdx.y * kPixels + blockIdx.x * kRows + row) * kVectors + threadIdx.x];
    for (const float value : eight.value) sum += value, squares += value * value;
  }
  sum += __shfl_xor_sync(~0u, sum, 1), squares += __shfl_xor_sync(~0u, squares, 1);
  parts[threadIdx.y][threadIdx.x] = threadIdx.x % 2 ? squares : sum;
  __syncthreads();
  const int i = threadIdx.x;
  if (threadIdx.y == 0)
    atomicAdd(&sums[blockIdx.y * kGroups * 2 + i], parts[0][i] + parts[1][i] + parts[2][i] + parts[3][i]);
}

__global__ void normalise(const Eight* __restrict__ in, const float2* __restrict__ sums,
                          const Eight* __restrict__ gains, const Eight* __restrict__ biases, Eight* __restrict__ out) {
  const float2 group = sums[blockIdx.y * kGroups + threadIdx.x / 2];
  const float mean = group.x / kCount, inverse = rsqrtf(group.y / kCount - mean * mean + 1e-5f);
  const Eight gain = gains[threadIdx.x], bias = biases[threadIdx.x];
  for (int row = threadIdx.y; row < kRows; row += 4) {
    const int at = (blockIdx.y * kPixels + blockIdx.x * kRows + row) * kVectors + threadIdx.x;
    Eight eight = in[at];
    for (int c = 0; c < 8; ++c) {
      const float value = (float(eight.value[c]) - mean) * inverse * float(gain.value[c]) + float(bias.value[c]);
      eight.value[c] = __fdividef(value, 1 + __expf(-value));
    }
    out[at] = eight;
  }
}

int main() {
  const int batch = 6, n = batch * kPixels * kChannels;
  const auto in = random_reals<Brain>(n, 1, -2, 4);
  const auto gains = random_reals<Brain>(kChannels, 2, 0.5f, 1.5f), biases = random_reals<Brain>(kChannels, 3);
  DeviceArray<Brain> din(in), dgains(gains), dbiases(biases), out(n);
  DeviceArray<float> sums(batch * kGroups * 2);
  const dim3 grid(kPixels / kRows, batch), block(kVectors, 4);
  moments<<<grid, block>>>((Eight*)din.data(), sums.data());
  normalise<<<grid, block>>>((Eight*)din.data(), (float2*)sums.data(), (Eight*)dgains.data(), (Eight*)dbiases.data(),
                             (Eight*)out.data());
  const auto group = [](int i) { return (i / (kPixels * kChannels) * kGroups + i % kChannels / 16) * 2; };
  std::vector<double> want_sums(batch * kGroups * 2), got, want;
  for (int i = 0; i < n; ++i)
    want_sums[group(i)] += float(in[i]), want_sums[group(i) + 1] += float(in[i]) * float(in[i]);
  const auto all = out.to_host();
  for (int i = 0; i < n; i += 37) {
    const double mean = want_sums[group(i)] / kCount, variance = want_sums[group(i) + 1] / kCount - mean * mean;
    const double value =
        (float(in[i]) - mean) / std::sqrt(variance + 1e-5) * float(gains[i % kChannels]) + float(biases[i % kChannels]);
    got.push_back(float(all[i])), want.push_back(value / (1 + std::exp(-value)));
  }
  Checks checks;
  checks.close("moments", sums.to_host(), want_sums, 1e-4);
  checks.close("activations", got, want, 1e-2);
  return checks.exit_code();
}
