// Graphics: small squares drawn into a depth buffer with atomic maxima, which is then shaded.
#include "../common.cuh"

constexpr int kSide = 1024, kSquares = 100000;

__global__ void draw(const int* places, const int* depths, int* buffer) {
  const int square = blockIdx.x * blockDim.y + threadIdx.y;
  atomicMax(&buffer[places[square] + threadIdx.x / 4 * kSide + threadIdx.x % 4], depths[square]);
}

__global__ void shade(const int* buffer, uint8_t* image) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  image[i] = buffer[i] >> 8;
}

int main() {
  const auto places = random_ints(kSquares, 1, kSide * (kSide - 4)), depths = random_ints(kSquares, 2, 1 << 16);
  std::vector<uint8_t> want(kSide * kSide);
  for (int i = 0; i < 16 * kSquares; ++i) {
    uint8_t& pixel = want[places[i / 16] + i % 16 / 4 * kSide + i % 4];
    pixel = std::max<int>(pixel, depths[i / 16] >> 8);
  }
  DeviceArray<int> dplaces(places), ddepths(depths), buffer(want.size());
  DeviceArray<uint8_t> image(want.size());
  draw<<<kSquares / 16, dim3(16, 16)>>>(dplaces.data(), ddepths.data(), buffer.data());
  shade<<<want.size() / 512, 512>>>(buffer.data(), image.data());
  Checks checks;
  checks.equal("depth_buffer", image.to_host(), want);
  return checks.exit_code();
}
