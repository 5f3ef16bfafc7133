// Dense algebra: Cholesky factors of many 32x32 matrices, one warp each.
#include "../common.cuh"

constexpr int kSize = 32, kWarps = 4;

__global__ void factorise(float* matrices) {
  __shared__ float staged[kWarps][kSize][kSize + 1];
  float(&a)[kSize][kSize + 1] = staged[threadIdx.y];
  float* matrix = matrices + (blockIdx.x * kWarps + threadIdx.y) * kSize * kSize;
  const int lane = threadIdx.x;
  for (int row = 0; row < kSize; ++row) a[row][lane] = matrix[row * kSize + lane];
  __syncwarp();
  for (int column = 0; column < kSize; ++column) {
    float value = a[lane][column];
    if (lane >= column)
      for (int k = 0; k < column; ++k) value -= a[lane][k] * a[column][k];
    const float pivot = __shfl_sync(~0u, value, column);
    a[lane][column] = lane >= column ? value * rsqrtf(pivot) : 0;
    __syncwarp();
  }
  for (int row = 0; row < kSize; ++row) matrix[row * kSize + lane] = a[row][lane];
}

int main() {
  const int count = 1600, cells = kSize * kSize;
  auto matrices = random_reals(count * cells, 1);
  for (int i = 0; i < count * cells; i += kSize) matrices[i + i / kSize % kSize] += kSize;
  DeviceArray<float> dmatrices(matrices);
  factorise<<<count / kWarps, dim3(kSize, kWarps)>>>(dmatrices.data());
  const auto factors = dmatrices.to_host();
  std::vector<double> got, want;
  for (int i = 0; i < count * cells; i += 13) {
    const int row = i / kSize % kSize, column = i % kSize, base = i / cells * cells;
    if (column > row) continue;
    double sum = 0;
    for (int k = 0; k < kSize; ++k) sum += factors[base + row * kSize + k] * factors[base + column * kSize + k];
    got.push_back(sum);
    want.push_back(matrices[i]);
  }
  Checks checks;
  checks.close("factorise", got, want, 1e-4);
  return checks.exit_code();
}
