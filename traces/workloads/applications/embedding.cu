// Recommenders: sums of embedding rows picked at random, and an Adam update of the table.
#include "../common.cuh"

constexpr int kWidth = 64, kBag = 12;

__global__ void embedding_bag(const float2* table, const int* picks, float2* out) {
  const int bag = blockIdx.x * blockDim.y + threadIdx.y;
  const int mine = threadIdx.x < kBag ? picks[bag * kBag + threadIdx.x] : 0;
  float2 sum = {0, 0};
  for (int k = 0; k < kBag; ++k) {
    const float2 row = table[__shfl_sync(~0u, mine, k) * (kWidth / 2) + threadIdx.x];
    sum.x += row.x, sum.y += row.y;
  }
  out[bag * (kWidth / 2) + threadIdx.x] = sum;
}

__host__ __device__ void adam_step(float gradient, float& weight, float& mean, float& variance) {
  mean = 0.9f * mean + 0.1f * gradient;
  variance = 0.999f * variance + 0.001f * gradient * gradient;
  weight -= 0.01f * mean / (sqrtf(variance) + 1e-8f);
}

__global__ void adam(int n, const float* gradients, float* weights, float* means, float* variances) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    adam_step(gradients[i], weights[i], means[i], variances[i]);
}

int main() {
  const int rows = 32768, n = rows * kWidth, bags = 16384;
  auto table = random_reals(n, 1), gradients = random_reals(n, 2), means = random_reals(n, 3),
       variances = random_reals(n, 4, 0.1f, 1);
  const auto picks = random_ints(bags * kBag, 5, rows);
  DeviceArray<float> dtable(table), dgradients(gradients), dmeans(means), dvariances(variances), out(bags * kWidth);
  DeviceArray<int> dpicks(picks);
  embedding_bag<<<bags / 4, dim3(32, 4)>>>(reinterpret_cast<float2*>(dtable.data()), dpicks.data(),
                                           reinterpret_cast<float2*>(out.data()));
  adam<<<1056, 512>>>(n, dgradients.data(), dtable.data(), dmeans.data(), dvariances.data());
  std::vector<float> sums(bags * kWidth);
  for (int i = 0; i < bags * kWidth; ++i)
    for (int k = 0; k < kBag; ++k) sums[i] += table[picks[i / kWidth * kBag + k] * kWidth + i % kWidth];
  for (int i = 0; i < n; ++i) adam_step(gradients[i], table[i], means[i], variances[i]);
  Checks checks;
  checks.equal("embedding_bag", out.to_host(), sums);
  checks.close("adam", dtable.to_host(), table, 1e-5);
  return checks.exit_code();
}
