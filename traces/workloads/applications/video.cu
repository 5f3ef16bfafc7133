// Video: planar YUV to packed RGB, and motion search by sums of absolute differences.
#include "../common.cuh"

constexpr int kWidth = 1280, kHeight = 720, kTile = 8, kColumns = 48, kRows = 24;

__host__ __device__ uint8_t to_byte(int value) { return value < 0 ? 0 : value > 255 ? 255 : value; }

__host__ __device__ void convert_pixel(const uint8_t* planes, int x, int y, uint8_t* rgb) {
  const uint8_t* chroma = planes + kWidth * kHeight + y / 2 * kWidth + x / 2 * 2;
  const int luma = 298 * (planes[y * kWidth + x] - 16) + 128, u = chroma[0] - 128, v = chroma[1] - 128;
  rgb += 3 * (y * kWidth + x);
  rgb[0] = to_byte((luma + 409 * v) >> 8);
  rgb[1] = to_byte((luma - 100 * u - 208 * v) >> 8);
  rgb[2] = to_byte((luma + 516 * u) >> 8);
}

// The difference, with the candidate's number in its low byte.
__host__ __device__ int match(const uint8_t* now, const uint8_t* before, int tile, int candidate) {
  const int corner = tile / kColumns * kTile * kWidth + tile % kColumns * kTile;
  before += candidate / 16 * kWidth + candidate % 16;
  int sum = 0;
  for (int y = 0; y < kTile; ++y)
    for (int x = 0; x < kTile; ++x) sum += abs(now[corner + y * kWidth + x] - before[corner + y * kWidth + x]);
  return sum << 8 | candidate;
}

__global__ void to_rgb(const uint8_t* planes, uint8_t* rgb) {
  convert_pixel(planes, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, rgb);
}

__global__ void search_motion(const uint8_t* now, const uint8_t* before, int* vectors) {
  __shared__ int best;
  if (threadIdx.x == 0) best = INT32_MAX;
  __syncthreads();
  atomicMin(&best, match(now, before, blockIdx.x, threadIdx.x));
  __syncthreads();
  if (threadIdx.x == 0) vectors[blockIdx.x] = best;
}

int main() {
  const auto now = random_ints<uint8_t>(kWidth * kHeight * 3 / 2, 1, 256),
             before = random_ints<uint8_t>(now.size(), 2, 256);
  std::vector<uint8_t> rgb(kWidth * kHeight * 3);
  std::vector<int> vectors(kColumns * kRows, INT32_MAX);
  for (int i = 0; i < kWidth * kHeight; ++i) convert_pixel(now.data(), i % kWidth, i / kWidth, rgb.data());
  for (int i = 0; i < kColumns * kRows * 256; ++i)
    vectors[i / 256] = std::min(vectors[i / 256], match(now.data(), before.data(), i / 256, i % 256));
  DeviceArray<uint8_t> dnow(now), dbefore(before), drgb(rgb.size());
  DeviceArray<int> dvectors(vectors.size());
  to_rgb<<<dim3(kWidth / 256, kHeight), 256>>>(dnow.data(), drgb.data());
  search_motion<<<kColumns * kRows, 256>>>(dnow.data(), dbefore.data(), dvectors.data());
  Checks checks;
  checks.equal("to_rgb", drgb.to_host(), rgb);
  checks.equal("search_motion", dvectors.to_host(), vectors);
  return checks.exit_code();
}
