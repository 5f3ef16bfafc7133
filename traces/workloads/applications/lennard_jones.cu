// Molecular dynamics: short-range forces through neighbour lists, with a cut-off.
#include "../common.cuh"

constexpr int kSide = 40, kAtoms = kSide * kSide * kSide, kNeighbours = 48;

__host__ __device__ float4 force_on(int i, const float4* __restrict__ atoms, const int* __restrict__ neighbours) {
  const float4 self = atoms[i];
  float4 force = {0, 0, 0, 0};
  for (int k = 0; k < kNeighbours; ++k) {
    const float4 other = atoms[neighbours[k * kAtoms + i]];
    const float x = self.x - other.x, y = self.y - other.y, z = self.z - other.z, squared = x * x + y * y + z * z;
    if (squared < 6.25f && squared > 0) {
      const float inverse = 1 / squared, sixth = inverse * inverse * inverse, scale = inverse * sixth * (2 * sixth - 1);
      force.x += scale * x, force.y += scale * y, force.z += scale * z, force.w += sixth * (sixth - 1);
    }
  }
  return force;
}

__global__ void forces(const float4* __restrict__ atoms, const int* __restrict__ neighbours, float4* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = force_on(i, atoms, neighbours);
}

int main() {
  Random random(1);
  std::vector<float4> atoms(kAtoms);
  std::vector<int> neighbours(kAtoms * kNeighbours);
  for (int i = 0; i < kAtoms; ++i) {
    const int cell[3] = {i % kSide, i / kSide % kSide, i / (kSide * kSide)};
    atoms[i] = {cell[0] + random.uniform(0, 0.1f), cell[1] + random.uniform(0, 0.1f), cell[2] + random.uniform(0, 0.1f),
                0};
    for (int k = 0; k < kNeighbours; ++k) {
      int other = 0;
      for (int axis = 2; axis >= 0; --axis)
        other = other * kSide + std::clamp<int>(cell[axis] + random.below(5) - 2, 0, kSide - 1);
      neighbours[k * kAtoms + i] = other;
    }
  }
  DeviceArray<float4> datoms(atoms), out(kAtoms);
  DeviceArray<int> dneighbours(neighbours);
  forces<<<kAtoms / 128, 128>>>(datoms.data(), dneighbours.data(), out.data());
  const auto result = out.to_host();
  std::vector<float> got, want;
  for (int i = 0; i < kAtoms; ++i) {
    const float4 force = force_on(i, atoms.data(), neighbours.data());
    got.insert(got.end(), {result[i].x, result[i].y, result[i].z, result[i].w});
    want.insert(want.end(), {force.x, force.y, force.z, force.w});
  }
  Checks checks;
  checks.close("forces", got, want, 1e-3);
  return checks.exit_code();
}
