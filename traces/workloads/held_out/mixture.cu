// Statistics: the expectation step for a mixture of Gaussians with diagonal covariances.
#include "../common.cuh"

__host__ __device__ void weigh(const float* points, int n, int dims, const float* means, const float* precisions,
                               int parts, int i, float* shares) {
  float total = 0;
  for (int part = 0; part < parts; ++part) {
    float distance = 0;
    for (int d = 0; d < dims; ++d) {
      const float offset = points[d * n + i] - means[part * dims + d];
      distance += offset * offset * precisions[part * dims + d];
    }
    total += shares[part * n + i] = expf(-0.5f * distance);
  }
  for (int part = 0; part < parts; ++part) shares[part * n + i] /= total;
}

__global__ void expect(const float* points, int n, int dims, const float* means, const float* precisions, int parts,
                       float* shares) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) weigh(points, n, dims, means, precisions, parts, i, shares);
}

int main() {
  const int n = 80000, dims = 10, parts = 8;
  const auto points = random_reals(n * dims, 1), means = random_reals(parts * dims, 2);
  const auto precisions = random_reals(parts * dims, 3, 0.5f, 2);
  std::vector<float> want(n * parts);
  for (int i = 0; i < n; ++i) weigh(points.data(), n, dims, means.data(), precisions.data(), parts, i, want.data());
  DeviceArray<float> dpoints(points), dmeans(means), dprecisions(precisions), shares(want.size());
  expect<<<(n + 255) / 256, 256>>>(dpoints.data(), n, dims, dmeans.data(), dprecisions.data(), parts, shares.data());
  Checks checks;
  checks.close("expect", shares.to_host(), want, 1e-4);
  return checks.exit_code();
}
