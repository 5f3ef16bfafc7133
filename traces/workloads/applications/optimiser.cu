// Training: the norm of a gradient, then a clipped Adam step.
#include "../common.cuh"

__host__ __device__ void adam_step(float& weight, float& mean, float& variance, float gradient, float squares) {
  gradient *= fminf(1, 100 / sqrtf(squares));
  mean = 0.9f * mean + 0.1f * gradient;
  variance = 0.999f * variance + 0.001f * gradient * gradient;
  weight -= 0.01f * (mean / (sqrtf(variance) + 1e-8f) + 0.1f * weight);
}

__global__ void sum_squares(const float* gradients, int n, float* total) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += gradients[i] * gradients[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void adam(float* weights, float* means, float* variances, const float* gradients, const float* squares,
                     int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) adam_step(weights[i], means[i], variances[i], gradients[i], *squares);
}

int main() {
  const int n = 1200000;
  auto weights = random_reals(n, 1), means = random_reals(n, 2), variances = random_reals(n, 3, 0.1f, 1);
  const auto gradients = random_reals(n, 4);
  DeviceArray<float> dweights(weights), dmeans(means), dvariances(variances), dgradients(gradients), total(1);
  sum_squares<<<264, 256>>>(dgradients.data(), n, total.data());
  adam<<<(n + 511) / 512, 512>>>(dweights.data(), dmeans.data(), dvariances.data(), dgradients.data(), total.data(), n);
  double squares = 0;
  for (const float gradient : gradients) squares += gradient * gradient;
  for (int i = 0; i < n; ++i) adam_step(weights[i], means[i], variances[i], gradients[i], squares);
  Checks checks;
  checks.close("adam", dweights.to_host(), weights, 1e-5);
  return checks.exit_code();
}
