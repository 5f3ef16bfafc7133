// Imaging: contrast is spread by a histogram of each tile, its running sum, and a look-up of every pixel.
#include "../common.cuh"

constexpr int kLevels = 256, kTile = 64;

__global__ void make_curves(const uint8_t* image, int width, uint8_t* curves) {
  __shared__ int counts[kLevels];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < kTile * kTile; i += blockDim.x) {
    atomicAdd(&counts[image[(blockIdx.y * kTile + i / kTile) * width + blockIdx.x * kTile + i % kTile]], 1);
  }
  for (int reach = 1; reach < kLevels; reach *= 2) {
    __syncthreads();
    const int below = threadIdx.x >= reach ? counts[threadIdx.x - reach] : 0;
    __syncthreads();
    counts[threadIdx.x] += below;
  }
  curves[(blockIdx.y * gridDim.x + blockIdx.x) * kLevels + threadIdx.x] = counts[threadIdx.x] * 255 / (kTile * kTile);
}

__global__ void apply_curves(uint8_t* image, int width, const uint8_t* curves) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * width + x] = curves[(y / kTile * (width / kTile) + x / kTile) * kLevels + image[y * width + x]];
}

int main() {
  const int width = 1536, height = 1024, tiles = width * height / (kTile * kTile);
  auto image = random_ints<uint8_t>(width * height, 1, 100);
  DeviceArray<uint8_t> dimage(image), curves(tiles * kLevels);
  make_curves<<<dim3(width / kTile, height / kTile), kLevels>>>(dimage.data(), width, curves.data());
  apply_curves<<<dim3(width / 32, height / 8), dim3(32, 8)>>>(dimage.data(), width, curves.data());
  const auto entry = [&](int i) {
    return (i / width / kTile * (width / kTile) + i % width / kTile) * kLevels + image[i];
  };
  std::vector<int> counts(tiles * kLevels);
  for (int i = 0; i < width * height; ++i) ++counts[entry(i)];
  for (int i = 0; i < tiles * kLevels; ++i) counts[i] += i % kLevels == 0 ? 0 : counts[i - 1];
  for (int i = 0; i < width * height; ++i) image[i] = counts[entry(i)] * 255 / (kTile * kTile);
  Checks checks;
  checks.equal("equalise", dimage.to_host(), image);
  return checks.exit_code();
}
