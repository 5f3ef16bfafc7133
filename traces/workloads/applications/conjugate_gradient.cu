// Solvers: a step of conjugate gradients on a banded matrix in ELLPACK form, in double precision.
#include "../common.cuh"

__global__ void multiply(int n, int width, const int* columns, const double* values, const double* x, double* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  double sum = 0;
  for (int k = 0; k < width; ++k) {
    const int column = columns[k * n + row];
    if (column >= 0) sum += values[k * n + row] * x[column];
  }
  y[row] = sum;
}

__global__ void dot(int n, const double* a, const double* b, double* result) {
  __shared__ double partial[256];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(result, partial[0]);
}

__global__ void advance(int n, const double* curvature, const double* p, double* x) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] += p[i] / *curvature;
}

int main() {
  const int n = 300000, width = 7, offsets[width] = {-4900, -70, -1, 0, 1, 70, 4900};
  const auto p = random_reals<double>(n, 1);
  std::vector<int> columns(n * width);
  std::vector<double> values(n * width), want(n);
  double curvature = 0;
  for (int row = 0; row < n; ++row) {
    for (int k = 0; k < width; ++k) {
      const int column = row + offsets[k];
      columns[k * n + row] = column < n ? column : -1;
      values[k * n + row] = offsets[k] == 0 ? 6 : -1;
      if (column >= 0 && column < n) curvature += p[row] * values[k * n + row] * p[column];
    }
  }
  for (int i = 0; i < n; ++i) want[i] = p[i] / curvature;
  DeviceArray<int> dcolumns(columns);
  DeviceArray<double> dvalues(values), dp(p), product(n), total(1), x(n);
  multiply<<<(n + 255) / 256, 256>>>(n, width, dcolumns.data(), dvalues.data(), dp.data(), product.data());
  dot<<<264, 256>>>(n, dp.data(), product.data(), total.data());
  advance<<<264, 256>>>(n, total.data(), dp.data(), x.data());
  Checks checks;
  checks.close("advance", x.to_host(), want, 1e-12);
  return checks.exit_code();
}
