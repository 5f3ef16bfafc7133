// Engineering: heat flow over a plate of mixed materials, two steps at a time in tiles of shared memory.
#include "../common.cuh"

constexpr int kTile = 16, kHalo = 2, kInner = kTile - 2 * kHalo;

__global__ void diffuse(const float* heat, const float* conductivity, int side, float* out) {
  __shared__ float tile[2][kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int x = blockIdx.x * kInner + tx - kHalo, y = blockIdx.y * kInner + ty - kHalo;
  const bool inside = x >= 0 && y >= 0 && x < side && y < side;
  const float k = inside ? conductivity[y * side + x] : 0;
  tile[0][ty][tx] = inside ? heat[y * side + x] : 0;
  for (int step = 1; step <= kHalo; ++step) {
    __syncthreads();
    const auto& from = tile[(step + 1) % 2];
    if (tx >= step && ty >= step && tx < kTile - step && ty < kTile - step) {
      const float around = from[ty - 1][tx] + from[ty + 1][tx] + from[ty][tx - 1] + from[ty][tx + 1];
      tile[step % 2][ty][tx] = from[ty][tx] + k * (around - 4 * from[ty][tx]);
    }
  }
  if (inside && tx >= kHalo && ty >= kHalo && tx < kTile - kHalo && ty < kTile - kHalo)
    out[y * side + x] = tile[0][ty][tx];
}

int main() {
  const int side = 768, n = side * side;
  const auto heat = random_reals(n, 1, 0, 100), conductivity = random_reals(n, 2, 0, 0.2f);
  auto want = heat;
  for (int step = 0; step < kHalo; ++step) {
    const auto from = want;
    const auto at = [&](int x, int y) { return x < 0 || y < 0 || x >= side || y >= side ? 0 : from[y * side + x]; };
    for (int i = 0; i < n; ++i) {
      const int x = i % side, y = i / side;
      want[i] += conductivity[i] * (at(x, y - 1) + at(x, y + 1) + at(x - 1, y) + at(x + 1, y) - 4 * from[i]);
    }
  }
  DeviceArray<float> dheat(heat), dconductivity(conductivity), out(n);
  diffuse<<<dim3(side / kInner, side / kInner), dim3(kTile, kTile)>>>(dheat.data(), dconductivity.data(), side,
                                                                      out.data());
  Checks checks;
  checks.close("diffuse", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
