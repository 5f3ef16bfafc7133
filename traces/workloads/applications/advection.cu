// Weather: a tracer carried by the wind, traced back with trilinear sampling.
#include "../common.cuh"

constexpr int kSide = 96, kCount = kSide * kSide * kSide;

__host__ __device__ float traced_back(const float* tracer, const float* wind, int i) {
  const int place[3] = {i % kSide, i / kSide % kSide, i / kSide / kSide};
  int corner = 0;
  float share[3];
  for (int axis = 2; axis >= 0; --axis) {
    const float from = fminf(fmaxf(place[axis] - wind[axis * kCount + i], 0), kSide - 1.5f);
    corner = corner * kSide + static_cast<int>(from);
    share[axis] = from - floorf(from);
  }
  float sum = 0;
  for (int k = 0; k < 8; ++k) {
    const float weight =
        (k & 1 ? share[0] : 1 - share[0]) * (k & 2 ? share[1] : 1 - share[1]) * (k & 4 ? share[2] : 1 - share[2]);
    sum += weight * tracer[corner + (k / 4 * kSide + k / 2 % 2) * kSide + k % 2];
  }
  return sum;
}

__global__ void advect(const float* tracer, const float* wind, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = traced_back(tracer, wind, i);
}

int main() {
  const auto tracer = random_reals(kCount, 1);
  const auto wind = random_reals(3 * kCount, 2, 0.2f, 1.4f);
  std::vector<float> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = traced_back(tracer.data(), wind.data(), i);
  DeviceArray<float> dtracer(tracer);
  DeviceArray<float> dwind(wind);
  DeviceArray<float> out(kCount);
  advect<<<(kCount + 191) / 192, 192>>>(dtracer.data(), dwind.data(), out.data());
  Checks checks;
  checks.close("advect", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
