// Visualisation: rays march through a volume until they are opaque.
#include "../common.cuh"

constexpr int kSide = 128, kPixels = 256;

__host__ __device__ int march(const uint8_t* voxels, int px, int py) {
  int x = (px / 4 + 16) << 8, y = (py / 4 + 16) << 8, light = 0, clear = 1 << 12;
  const int dx = px / 4 - 16, dy = py / 4 - 16;
  for (int z = 0; z < kSide && clear > 200; ++z, x += dx, y += dy) {
    const uint8_t* voxel = voxels + (z * kSide + (y >> 8)) * kSide + (x >> 8);
    const int density = (voxel[0] * (256 - (x & 255)) + voxel[1] * (x & 255)) >> 8;
    if (density < 128) continue;
    const int absorbed = clear * (density - 128) >> 8;
    light += absorbed * density;
    clear -= absorbed;
  }
  return light;
}

__global__ void cast_rays(const uint8_t* voxels, int* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * kPixels + x] = march(voxels, x, y);
}

int main() {
  const auto voxels = random_ints<uint8_t>(kSide * kSide * kSide, 1, 256);
  std::vector<int> want(kPixels * kPixels);
  for (int i = 0; i < kPixels * kPixels; ++i) want[i] = march(voxels.data(), i % kPixels, i / kPixels);
  DeviceArray<uint8_t> dvoxels(voxels);
  DeviceArray<int> image(want.size());
  cast_rays<<<dim3(kPixels / 16, kPixels / 8), dim3(16, 8)>>>(dvoxels.data(), image.data());
  Checks checks;
  checks.equal("cast_rays", image.to_host(), want);
  return checks.exit_code();
}
