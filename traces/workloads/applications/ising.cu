// Statistical physics: a checkerboard Metropolis sweep over a lattice of spins, one colour per launch.
#include "../common.cuh"

constexpr int kSide = 2048;

__host__ __device__ void try_flip(signed char* spins, int x, int y, uint32_t seed) {
  const int around = spins[y * kSide + (x + 1) % kSide] + spins[y * kSide + (x + kSide - 1) % kSide] +
                     spins[(y + 1) % kSide * kSide + x] + spins[(y + kSide - 1) % kSide * kSide + x];
  const int spin = spins[y * kSide + x], cost = spin * around;
  uint32_t noise = (y * kSide + x) * 747796405u + seed;
  noise = ((noise >> ((noise >> 28) + 4)) ^ noise) * 277803737u;
  if (cost <= 0 || (noise ^ noise >> 22) < (cost == 2 ? 737000000u : 126000000u)) spins[y * kSide + x] = -spin;
}

__global__ void sweep(signed char* spins, int colour, uint32_t seed) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  try_flip(spins, 2 * (blockIdx.x * blockDim.x + threadIdx.x) + (y + colour) % 2, y, seed);
}

int main() {
  auto spins = random_ints<signed char>(kSide * kSide, 1, 2);
  for (signed char& spin : spins) spin = 2 * spin - 1;
  DeviceArray<signed char> dspins(spins);
  for (int colour = 0; colour < 2; ++colour) {
    sweep<<<dim3(kSide / 2 / 64, kSide / 4), dim3(64, 4)>>>(dspins.data(), colour, 7 + colour);
    for (int y = 0; y < kSide; ++y)
      for (int x = (y + colour) % 2; x < kSide; x += 2) try_flip(spins.data(), x, y, 7 + colour);
  }
  Checks checks;
  checks.equal("sweep", dspins.to_host(), spins);
  return checks.exit_code();
}
