// Robotics: many 5 x 5 determinants, by elimination in registers.
#include "../common.cuh"

constexpr int kCount = 120000, kOrder = 5;

__host__ __device__ float determinant_of(const float* entries, int i) {
  float m[kOrder][kOrder], product = 1;
  for (int k = 0; k < kOrder * kOrder; ++k)
    m[k / kOrder][k % kOrder] = entries[k * kCount + i] + (k % (kOrder + 1) == 0 ? kOrder : 0);
  for (int pivot = 0; pivot < kOrder; ++pivot) {
    product *= m[pivot][pivot];
    for (int row = pivot + 1; row < kOrder; ++row) {
      const float factor = m[row][pivot] / m[pivot][pivot];
      for (int column = pivot + 1; column < kOrder; ++column) m[row][column] -= factor * m[pivot][column];
    }
  }
  return product;
}

__global__ void eliminate(const float* entries, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = determinant_of(entries, i);
}

int main() {
  const auto entries = random_reals(kCount * kOrder * kOrder, 1);
  std::vector<float> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = determinant_of(entries.data(), i);
  DeviceArray<float> dentries(entries);
  DeviceArray<float> out(kCount);
  eliminate<<<(kCount + 127) / 128, 128>>>(dentries.data(), out.data());
  Checks checks;
  checks.close("eliminate", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
