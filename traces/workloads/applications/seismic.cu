// Geophysics: a step of the acoustic wave equation, eighth order in space, marching along the third axis.
#include "../common.cuh"

__host__ __device__ float wave_at(const float* now, const float* before, const float* speed, int nx, int ny, int i) {
  const float weights[] = {-8.54f, 1.6f, -0.2f, 0.0254f, -0.00179f};
  float curvature = weights[0] * now[i];
  for (int r = 1; r <= 4; ++r) {
    curvature += weights[r] * (now[i - r] + now[i + r] + now[i - r * nx] + now[i + r * nx] + now[i - r * nx * ny] +
                               now[i + r * nx * ny]);
  }
  return 2 * now[i] - before[i] + speed[i] * curvature;
}

__global__ void step(const float* now, const float* before, const float* speed, int nx, int ny, int nz, float* next) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 4, y = blockIdx.y * blockDim.y + threadIdx.y + 4;
  if (x >= nx - 4 || y >= ny - 4) return;
  for (int z = 4; z < nz - 4; ++z) {
    const int i = (z * ny + y) * nx + x;
    next[i] = wave_at(now, before, speed, nx, ny, i);
  }
}

int main() {
  const int nx = 264, ny = 168, nz = 28, n = nx * ny * nz;
  const auto now = random_reals(n, 1), before = random_reals(n, 2), speed = random_reals(n, 3, 0, 0.1f);
  std::vector<float> want(n);
  for (int z = 4; z < nz - 4; ++z) {
    for (int y = 4; y < ny - 4; ++y) {
      for (int i = (z * ny + y) * nx + 4; i < (z * ny + y + 1) * nx - 4; ++i) {
        want[i] = wave_at(now.data(), before.data(), speed.data(), nx, ny, i);
      }
    }
  }
  DeviceArray<float> dnow(now), dbefore(before), dspeed(speed), next(n);
  step<<<dim3(8, 20), dim3(32, 8)>>>(dnow.data(), dbefore.data(), dspeed.data(), nx, ny, nz, next.data());
  Checks checks;
  checks.close("step", next.to_host(), want, 1e-4);
  return checks.exit_code();
}
