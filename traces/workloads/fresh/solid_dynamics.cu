// Crash simulation: pressure and hourglass forces at the corners of hexahedra, then gathered to accelerate the nodes.
#include "../common.cuh"

constexpr int kEdge = 56, kElements = kEdge * kEdge * kEdge, kRow = kEdge + 1, kNodes = kRow * kRow * kRow;

// The sign at a corner of the product of the axes in a mask: one axis for a gradient, more for an hourglass mode.
__host__ __device__ constexpr double sign(int corner, int axes) { return (0x96 >> (~corner & axes) & 1) ? -1 : 1; }

__host__ __device__ void element(int e, const int* corners, const double* place, const double* speed,
                                 const double* energy, double* forces) {
  double jacobian[3][3] = {}, modes[4][3] = {}, cofactor[3][3], volume = 0;
  const int masks[4] = {3, 5, 6, 7};
  for (int c = 0; c < 8; ++c)
    for (int d = 0; d < 3; ++d) {
      const int at = d * kNodes + corners[e * 8 + c];
      for (int a = 0; a < 3; ++a) jacobian[a][d] += sign(c, 1 << a) * 0.25 * place[at];
      for (int m = 0; m < 4; ++m) modes[m][d] += sign(c, masks[m]) * speed[at];
    }
  for (int a = 0; a < 3; ++a)
    for (int d = 0; d < 3; ++d) {
      const double *u = jacobian[(a + 1) % 3], *v = jacobian[(a + 2) % 3];
      cofactor[a][d] = u[(d + 1) % 3] * v[(d + 2) % 3] - u[(d + 2) % 3] * v[(d + 1) % 3];
    }
  for (int d = 0; d < 3; ++d) volume += jacobian[0][d] * cofactor[0][d];
  const double pressure = 0.4 * energy[e] / volume, damping = 0.03 * sqrt(1.4 * pressure * volume) / cbrt(volume);
  for (int c = 0; c < 8; ++c)
    for (int d = 0; d < 3; ++d) {
      double area = 0, drag = 0;
      for (int a = 0; a < 3; ++a) area += sign(c, 1 << a) * cofactor[a][d];
      for (int m = 0; m < 4; ++m) drag += sign(c, masks[m]) * modes[m][d];
      forces[(d * 8 + c) * kElements + e] = 0.25 * pressure * area - damping * drag;
    }
}

__global__ void stress(const int* __restrict__ corners, const double* __restrict__ place,
                       const double* __restrict__ speed, const double* __restrict__ energy,
                       double* __restrict__ forces) {
  const int e = blockIdx.x * blockDim.x + threadIdx.x;
  if (e < kElements) element(e, corners, place, speed, energy, forces);
}

__global__ void accelerate(const int* __restrict__ touching, const double* __restrict__ forces,
                           const double* __restrict__ mass, double* __restrict__ speed) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= kNodes) return;
  double sum[3] = {};
  for (int c = 0; c < 8; ++c)
    if (const int e = touching[c * kNodes + node]; e >= 0)
      for (int d = 0; d < 3; ++d) sum[d] += forces[(d * 8 + c) * kElements + e];
  const double step = 0.01 / mass[node];
  for (int d = 0; d < 3; ++d) speed[d * kNodes + node] += step * sum[d];
}

int main() {
  auto place = random_reals<double>(3 * kNodes, 1, -0.15f, 0.15f), speed = random_reals<double>(3 * kNodes, 2);
  const auto energy = random_reals<double>(kElements, 3, 1, 5), mass = random_reals<double>(kNodes, 4, 1, 2);
  for (int i = 0; i < kNodes; ++i)
    place[i] += i % kRow, place[kNodes + i] += i / kRow % kRow, place[2 * kNodes + i] += i / kRow / kRow;
  std::vector<int> corners, touching(8 * kNodes, -1);
  for (int e = 0; e < kElements; ++e)
    for (int c = 0; c < 8; ++c) {
      corners.push_back(((e / kEdge / kEdge + c / 4) * kRow + e / kEdge % kEdge + c / 2 % 2) * kRow + e % kEdge +
                        c % 2);
      touching[c * kNodes + corners.back()] = e;
    }
  DeviceArray<int> dcorners(corners), dtouching(touching);
  DeviceArray<double> dplace(place), dspeed(speed), denergy(energy), dmass(mass), dforces(24 * kElements);
  stress<<<(kElements + 127) / 128, 128>>>(dcorners.data(), dplace.data(), dspeed.data(), denergy.data(),
                                           dforces.data());
  accelerate<<<(kNodes + 255) / 256, 256>>>(dtouching.data(), dforces.data(), dmass.data(), dspeed.data());
  std::vector<double> forces(24 * kElements);
  for (int e = 0; e < kElements; ++e)
    element(e, corners.data(), place.data(), speed.data(), energy.data(), forces.data());
  for (int i = 0; i < 24 * kElements; ++i) {
    const int node = corners[i % kElements * 8 + i / kElements % 8];
    speed[i / kElements / 8 * kNodes + node] += 0.01 / mass[node] * forces[i];
  }
  Checks checks;
  checks.close("forces", dforces.to_host(), forces, 1e-10);
  checks.close("speeds", dspeed.to_host(), speed, 1e-10);
  return checks.exit_code();
}
