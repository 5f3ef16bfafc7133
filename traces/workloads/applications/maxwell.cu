// Electromagnetics: one leapfrog step of a two-dimensional Yee grid.
#include "../common.cuh"

constexpr int kWidth = 1024, kHeight = 768;

__host__ __device__ void magnetic_at(int x, int y, const float* ez, float* hx, float* hy) {
  const int at = y * kWidth + x;
  if (y + 1 < kHeight) hx[at] -= 0.5f * (ez[at + kWidth] - ez[at]);
  if (x + 1 < kWidth) hy[at] += 0.5f * (ez[at + 1] - ez[at]);
}

__host__ __device__ void electric_at(int x, int y, float* ez, const float* hx, const float* hy, const float* medium) {
  const int at = y * kWidth + x;
  if (x > 0 && y > 0) ez[at] += (hy[at] - hy[at - 1] - hx[at] + hx[at - kWidth]) / medium[at];
}

__global__ void magnetic(const float* ez, float* hx, float* hy) {
  magnetic_at(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, ez, hx, hy);
}

__global__ void electric(float* ez, const float* hx, const float* hy, const float* medium) {
  electric_at(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, ez, hx, hy, medium);
}

int main() {
  const int n = kWidth * kHeight;
  auto ez = random_reals(n, 1), hx = random_reals(n, 2), hy = random_reals(n, 3);
  const auto medium = random_reals(n, 4, 2, 5);
  DeviceArray<float> dez(ez), dhx(hx), dhy(hy), dmedium(medium);
  const dim3 grid(kWidth / 32, kHeight / 8), block(32, 8);
  magnetic<<<grid, block>>>(dez.data(), dhx.data(), dhy.data());
  electric<<<grid, block>>>(dez.data(), dhx.data(), dhy.data(), dmedium.data());
  for (int i = 0; i < n; ++i) magnetic_at(i % kWidth, i / kWidth, ez.data(), hx.data(), hy.data());
  for (int i = 0; i < n; ++i) electric_at(i % kWidth, i / kWidth, ez.data(), hx.data(), hy.data(), medium.data());
  Checks checks;
  checks.close("maxwell", dez.to_host(), ez, 1e-5);
  return checks.exit_code();
}
