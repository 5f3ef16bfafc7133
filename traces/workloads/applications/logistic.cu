// Statistics: the gradient of a logistic regression, a thread to each sample and then to each feature.
#include "../common.cuh"

__global__ void residuals(const float* x, const float* weights, const int* labels, int n, int features, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float z = 0;
  for (int f = 0; f < features; ++f) z += x[i * features + f] * weights[f];
  out[i] = 1.0f / (1.0f + expf(-z)) - labels[i];
}

__global__ void gradient(const float* x, const float* residual, int rows, int features, float* out) {
  float sum = 0;
  for (int i = blockIdx.x * rows; i < (blockIdx.x + 1) * rows; ++i) sum += residual[i] * x[i * features + threadIdx.x];
  atomicAdd(&out[threadIdx.x], sum);
}

int main() {
  const int n = 32768, features = 60, rows = 128;
  const auto x = random_reals(n * features, 1), weights = random_reals(features, 2);
  const auto labels = random_ints(n, 3, 2);
  std::vector<double> want(features);
  for (int i = 0; i < n; ++i) {
    double z = 0;
    for (int f = 0; f < features; ++f) z += x[i * features + f] * weights[f];
    for (int f = 0; f < features; ++f) want[f] += (1 / (1 + std::exp(-z)) - labels[i]) * x[i * features + f];
  }
  DeviceArray<float> dx(x), dweights(weights), residual(n), out(features);
  DeviceArray<int> dlabels(labels);
  residuals<<<n / 128, 128>>>(dx.data(), dweights.data(), dlabels.data(), n, features, residual.data());
  gradient<<<n / rows, features>>>(dx.data(), residual.data(), rows, features, out.data());
  Checks checks;
  checks.close("gradient", out.to_host(), want, 1e-2);
  return checks.exit_code();
}
