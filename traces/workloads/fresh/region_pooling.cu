// Detection: features are pooled from regions of interest by bilinear samples, and their gradient is scattered back.
#include "../common.cuh"

constexpr int kHeight = 100, kWidth = 152, kChannels = 128, kBins = 7;

// Calls visit with the index and weight of each of the sixteen features behind an output.
#pragma nv_exec_check_disable
template <typename Visit>
__host__ __device__ void samples(const float4* regions, int output, Visit visit) {
  const int column = output % kBins, row = output / kBins % kBins, channel = output / (kBins * kBins) % kChannels;
  const float4 box = regions[output / (kBins * kBins * kChannels)];
  const float across = (box.z - box.x) / kBins, down = (box.w - box.y) / kBins;
  for (int s = 0; s < 4; ++s) {
    const float x = fminf(box.x + (column + 0.25f + s % 2 * 0.5f) * across, kWidth - 1.001f);
    const float y = fminf(box.y + (row + 0.25f + s / 2 * 0.5f) * down, kHeight - 1.001f);
    const int left = x, top = y, at = (channel * kHeight + top) * kWidth + left;
    const float u = x - left, v = y - top;
    visit(at, (1 - u) * (1 - v) / 4), visit(at + 1, u * (1 - v) / 4);
    visit(at + kWidth, (1 - u) * v / 4), visit(at + kWidth + 1, u * v / 4);
  }
}

__global__ void pool(const float* __restrict__ map, const float4* __restrict__ regions, int n,
                     float* __restrict__ out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  samples(regions, i, [&](int at, float weight) { sum += weight * map[at]; });
  out[i] = sum;
}

__global__ void scatter(const float* __restrict__ slopes, const float4* __restrict__ regions, int n, float* gradient) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float slope = slopes[i];
  samples(regions, i, [&](int at, float weight) { atomicAdd(gradient + at, weight * slope); });
}

int main() {
  const int count = 96, n = count * kChannels * kBins * kBins;
  Random random(1);
  std::vector<float4> regions(count);
  for (float4& box : regions) {
    box.x = random.uniform(0, kWidth - 20), box.y = random.uniform(0, kHeight - 20);
    box.z = box.x + random.uniform(6, 30), box.w = box.y + random.uniform(6, 30);
  }
  const auto map = random_reals(kChannels * kHeight * kWidth, 2), slopes = random_reals(n, 3);
  std::vector<float> want(n), want_gradient(map.size());
  for (int i = 0; i < n; ++i)
    samples(regions.data(), i,
            [&](int at, float weight) { want[i] += weight * map[at], want_gradient[at] += weight * slopes[i]; });
  DeviceArray<float> dmap(map), dslopes(slopes), out(n), gradient(map.size());
  DeviceArray<float4> dregions(regions);
  pool<<<(n + 255) / 256, 256>>>(dmap.data(), dregions.data(), n, out.data());
  scatter<<<(n + 255) / 256, 256>>>(dslopes.data(), dregions.data(), n, gradient.data());
  Checks checks;
  checks.close("pooled", out.to_host(), want, 5e-4);
  checks.close("gradient", gradient.to_host(), want_gradient, 5e-4);
  return checks.exit_code();
}
