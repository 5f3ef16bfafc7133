// Vision: the disparity of each pixel of a stereo pair, by census signatures and Hamming distances.
#include "../common.cuh"

__host__ __device__ unsigned signature(const uint8_t* image, int width, int i) {
  unsigned bits = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) bits = bits << 1 | (image[i + dy * width + dx] < image[i]);
  }
  return bits;
}

__global__ void census(const uint8_t* image, int width, int height, unsigned* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= 2 && y >= 2 && x < width - 2 && y < height - 2) out[y * width + x] = signature(image, width, y * width + x);
}

__global__ void match(const unsigned* left, const unsigned* right, int width, int range, uint8_t* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, i = (blockIdx.y * blockDim.y + threadIdx.y) * width + x;
  int best = 0, least = 33;
  for (int d = 0; d < range && d <= x; ++d) {
    const int cost = __popc(left[i] ^ right[i - d]);
    if (cost < least) least = cost, best = d;
  }
  out[i] = best;
}

int main() {
  const int width = 640, height = 360, range = 48, n = width * height;
  const auto image = random_ints<uint8_t>(n, 1, 256);
  const auto right = random_ints<unsigned>(n, 2, 1 << 25);
  std::vector<uint8_t> want(n);
  for (int i = 0; i < n; ++i) {
    const int x = i % width, y = i / width;
    const unsigned left = x >= 2 && y >= 2 && x < width - 2 && y < height - 2 ? signature(image.data(), width, i) : 0;
    for (int d = 1; d < range && d <= x; ++d) {
      if (__builtin_popcount(left ^ right[i - d]) < __builtin_popcount(left ^ right[i - want[i]])) want[i] = d;
    }
  }
  DeviceArray<uint8_t> dimage(image), out(n);
  DeviceArray<unsigned> left(n), dright(right);
  const dim3 grid(width / 32, height / 8), block(32, 8);
  census<<<grid, block>>>(dimage.data(), width, height, left.data());
  match<<<grid, block>>>(left.data(), dright.data(), width, range, out.data());
  Checks checks;
  checks.equal("match", out.to_host(), want);
  return checks.exit_code();
}
