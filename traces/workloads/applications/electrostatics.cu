// Chemistry: the Coulomb potential of a molecule on a plane.
#include "../common.cuh"

constexpr int kSide = 256, kCount = kSide * kSide;

__host__ __device__ float potential_at(const float* atoms, int count, int i) {
  const float x = i % kSide * 0.1f, y = i / kSide * 0.1f;
  float sum = 0;
  for (const float* atom = atoms; atom < atoms + 4 * count; atom += 4) {
    const float dx = x - atom[0], dy = y - atom[1];
    sum += atom[3] * rsqrtf(dx * dx + dy * dy + atom[2] * atom[2]);
  }
  return sum;
}

__global__ void map_potential(const float* atoms, int count, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = potential_at(atoms, count, i);
}

int main() {
  const auto atoms = random_reals(512, 1, 1, 25);
  const int count = 128;
  std::vector<float> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = potential_at(atoms.data(), count, i);
  DeviceArray<float> datoms(atoms);
  DeviceArray<float> out(kCount);
  map_potential<<<(kCount + 127) / 128, 128>>>(datoms.data(), count, out.data());
  Checks checks;
  checks.close("map_potential", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
