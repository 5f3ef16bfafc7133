// Fluids: two collide-and-stream steps of a D2Q9 lattice with obstacles.
#include "../common.cuh"

constexpr int kWidth = 768, kHeight = 512, kCells = kWidth * kHeight;

__host__ __device__ void update(int x, int y, const float* from, const unsigned char* solid, float* to) {
  constexpr int kX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, kY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1},
                kOpposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  float f[9], density = 0, u = 0, v = 0;
  for (int q = 0; q < 9; ++q) {
    f[q] = from[q * kCells + (y - kY[q] + kHeight) % kHeight * kWidth + (x - kX[q] + kWidth) % kWidth];
    density += f[q], u += kX[q] * f[q], v += kY[q] * f[q];
  }
  const int cell = y * kWidth + x;
  if (solid[cell]) {
    for (int q = 0; q < 9; ++q) to[q * kCells + cell] = f[kOpposite[q]];
    return;
  }
  u /= density, v /= density;
  for (int q = 0; q < 9; ++q) {
    const float weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36, flow = 3 * (kX[q] * u + kY[q] * v);
    const float settled = weight * density * (1 + flow + 0.5f * flow * flow - 1.5f * (u * u + v * v));
    to[q * kCells + cell] = f[q] + 1.2f * (settled - f[q]);
  }
}

__global__ void collide_and_stream(const float* from, const unsigned char* solid, float* to) {
  update(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, from, solid, to);
}

int main() {
  auto a = random_reals(9 * kCells, 1, 0.1f, 0.2f), b = a;
  auto solid = random_ints<unsigned char>(kCells, 2, 100);
  for (unsigned char& cell : solid) cell = cell == 0;
  DeviceArray<float> da(a), db(b.size());
  DeviceArray<unsigned char> dsolid(solid);
  collide_and_stream<<<dim3(kWidth / 128, kHeight), 128>>>(da.data(), dsolid.data(), db.data());
  collide_and_stream<<<dim3(kWidth / 128, kHeight), 128>>>(db.data(), dsolid.data(), da.data());
  for (int step = 0; step < 2; ++step, a.swap(b))
    for (int i = 0; i < kCells; ++i) update(i % kWidth, i / kWidth, a.data(), solid.data(), b.data());
  Checks checks;
  checks.close("collide_and_stream", da.to_host(), a, 1e-5);
  return checks.exit_code();
}
