// Finance: American puts on a binomial tree, a block to an option.
#include "../common.cuh"

constexpr int kLevels = 127, kOptions = 512;

__host__ __device__ float exercise(float spot, int level, int node) {
  return fmaxf(1 - spot * expf(0.02f * (2 * node - level)), 0);
}

__host__ __device__ float roll_back(const float* values, float spot, int level, int node) {
  return fmaxf(0.497f * values[node] + 0.502f * values[node + 1], exercise(spot, level, node));
}

__global__ void price(const float* spots, float* prices) {
  __shared__ float values[2][kLevels + 1];
  const float spot = spots[blockIdx.x];
  const int node = threadIdx.x;
  values[kLevels & 1][node] = exercise(spot, kLevels, node);
  for (int level = kLevels - 1; level >= 0; --level) {
    __syncthreads();
    if (node <= level) values[level & 1][node] = roll_back(values[~level & 1], spot, level, node);
  }
  if (node == 0) prices[blockIdx.x] = values[0][0];
}

int main() {
  const auto spots = random_reals(kOptions, 1, 0.7f, 1.3f);
  std::vector<float> want, values(kLevels + 1);
  for (const float spot : spots) {
    for (int node = 0; node <= kLevels; ++node) values[node] = exercise(spot, kLevels, node);
    for (int level = kLevels - 1; level >= 0; --level)
      for (int node = 0; node <= level; ++node) values[node] = roll_back(values.data(), spot, level, node);
    want.push_back(values[0]);
  }
  DeviceArray<float> dspots(spots), prices(kOptions);
  price<<<kOptions, kLevels + 1>>>(dspots.data(), prices.data());
  Checks checks;
  checks.close("price", prices.to_host(), want, 1e-4);
  return checks.exit_code();
}
