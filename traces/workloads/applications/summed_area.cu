// Vision: a summed-area table, by a warp to each row and then a thread to each column.
#include "../common.cuh"

constexpr int kWidth = 2048, kHeight = 256;

__global__ void sum_rows(const uint8_t* image, uint32_t* table) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
  uint32_t carry = 0;
  for (int x = lane; x < kWidth; x += 32) {
    uint32_t sum = image[row * kWidth + x];
    for (int offset = 1; offset < 32; offset *= 2) {
      const uint32_t lower = __shfl_up_sync(~0u, sum, offset);
      if (lane >= offset) sum += lower;
    }
    table[row * kWidth + x] = sum + carry;
    carry += __shfl_sync(~0u, sum, 31);
  }
}

__global__ void sum_columns(const uint32_t* __restrict__ rows, uint32_t* __restrict__ table, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t sum = 0;
  for (int y = 0; y < height; ++y) table[y * kWidth + x] = sum += rows[y * kWidth + x];
}

int main() {
  const auto image = random_ints<uint8_t>(kWidth * kHeight, 1, 256);
  std::vector<uint32_t> want(image.begin(), image.end());
  for (size_t i = 0; i < want.size(); ++i) want[i] += i % kWidth != 0 ? want[i - 1] : 0;
  for (size_t i = kWidth; i < want.size(); ++i) want[i] += want[i - kWidth];
  DeviceArray<uint8_t> dimage(image);
  DeviceArray<uint32_t> rows(want.size()), table(want.size());
  sum_rows<<<kHeight / 4, dim3(32, 4)>>>(dimage.data(), rows.data());
  sum_columns<<<kWidth / 64, 64>>>(rows.data(), table.data(), kHeight);
  Checks checks;
  checks.equal("summed_area", table.to_host(), want);
  return checks.exit_code();
}
