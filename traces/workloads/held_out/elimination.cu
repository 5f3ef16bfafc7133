// Dense algebra: the first steps of Gaussian elimination, as a column of factors and an update of the rest.
#include "../common.cuh"

__global__ void find_factors(const float* a, int n, int pivot, float* factors) {
  const int row = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n) factors[row] = a[row * n + pivot] / a[pivot * n + pivot];
}

__global__ void eliminate(float* a, int n, int pivot, const float* factors) {
  const int column = pivot + blockIdx.x * blockDim.x + threadIdx.x;
  const int row = pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (row < n && column < n) a[row * n + column] -= factors[row] * a[pivot * n + column];
}

int main() {
  const int n = 1100, steps = 2;
  auto a = random_reals(n * n, 1);
  for (int i = 0; i < n; ++i) a[i * n + i] += 4;
  DeviceArray<float> da(a), factors(n);
  for (int pivot = 0; pivot < steps; ++pivot) {
    find_factors<<<(n + 255) / 256, 256>>>(da.data(), n, pivot, factors.data());
    eliminate<<<dim3((n + 31) / 32, (n + 7) / 8), dim3(32, 8)>>>(da.data(), n, pivot, factors.data());
    for (int row = pivot + 1; row < n; ++row) {
      const float factor = a[row * n + pivot] / a[pivot * n + pivot];
      for (int column = pivot; column < n; ++column) a[row * n + column] -= factor * a[pivot * n + column];
    }
  }
  Checks checks;
  checks.close("eliminate", da.to_host(), a, 1e-4);
  return checks.exit_code();
}
