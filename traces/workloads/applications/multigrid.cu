// Solvers: a red-black relaxation, a restriction and a prolongation of a grid of doubles.
#include "../common.cuh"

constexpr int kFine = 1281, kCoarse = 641;

__host__ __device__ void relax_at(int x, int y, double* u, const double* f) {
  const int i = y * kFine + x;
  if (x > 0 && y > 0 && x < kFine - 1 && y < kFine - 1)
    u[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - kFine] + u[i + kFine] - f[i]);
}

__host__ __device__ void restrict_at(int x, int y, const double* u, double* coarse) {
  if (x == 0 || y == 0 || x >= kCoarse - 1 || y >= kCoarse - 1) return;
  double sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) sum += u[(2 * y + dy) * kFine + 2 * x + dx] * (2 - dx * dx) * (2 - dy * dy);
  coarse[y * kCoarse + x] = sum / 16;
}

__host__ __device__ void prolong_at(int x, int y, const double* coarse, double* u) {
  if (x >= kFine || y >= kFine) return;
  const double *above = coarse + y / 2 * kCoarse, *below = coarse + (y + 1) / 2 * kCoarse;
  u[y * kFine + x] += 0.25 * (above[x / 2] + above[(x + 1) / 2] + below[x / 2] + below[(x + 1) / 2]);
}

__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void relax_red(double* u, const double* f) { relax_at(2 * column() + row() % 2, row(), u, f); }

__global__ void restrict_grid(const double* u, double* coarse) { restrict_at(column(), row(), u, coarse); }

__global__ void prolong(const double* coarse, double* u) { prolong_at(column(), row(), coarse, u); }

int main() {
  auto u = random_reals<double>(kFine * kFine, 1);
  const auto f = random_reals<double>(kFine * kFine, 2);
  std::vector<double> coarse(kCoarse * kCoarse);
  DeviceArray<double> du(u), df(f), dcoarse(coarse.size());
  const auto covering = [](int width, int height) { return dim3((width + 31) / 32, (height + 7) / 8); };
  relax_red<<<covering(kCoarse, kFine), dim3(32, 8)>>>(du.data(), df.data());
  restrict_grid<<<covering(kCoarse, kCoarse), dim3(32, 8)>>>(du.data(), dcoarse.data());
  prolong<<<covering(kFine, kFine), dim3(32, 8)>>>(dcoarse.data(), du.data());
  for (int i = 0; i < kFine * kFine; i += 2) relax_at(i % kFine, i / kFine, u.data(), f.data());
  for (int i = 0; i < kCoarse * kCoarse; ++i) restrict_at(i % kCoarse, i / kCoarse, u.data(), coarse.data());
  for (int i = 0; i < kFine * kFine; ++i) prolong_at(i % kFine, i / kFine, coarse.data(), u.data());
  Checks checks;
  checks.close("cycle", du.to_host(), u, 1e-12);
  return checks.exit_code();
}
