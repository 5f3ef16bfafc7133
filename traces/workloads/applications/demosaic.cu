// Cameras: colour from a Bayer mosaic, by bilinear interpolation.
#include "../common.cuh"

constexpr int kWidth = 1600, kCount = kWidth * 1000;

__host__ __device__ uint32_t colour_at(const uint16_t* raw, int i) {
  const int x = i % kWidth, y = i / kWidth;
  if (x == 0 || y == 0 || x == kWidth - 1 || y == kCount / kWidth - 1) return 0;
  const uint32_t own = raw[i], beside = (raw[i - 1] + raw[i + 1]) / 2,
                 upright = (raw[i - kWidth] + raw[i + kWidth]) / 2;
  if ((x ^ y) & 1) return y & 1 ? upright << 20 | own << 10 | beside : beside << 20 | own << 10 | upright;
  const uint32_t corners = (raw[i - kWidth - 1] + raw[i - kWidth + 1] + raw[i + kWidth - 1] + raw[i + kWidth + 1]) / 4;
  return (beside + upright) / 2 << 10 | (y & 1 ? corners << 20 | own : own << 20 | corners);
}

__global__ void develop(const uint16_t* raw, uint32_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = colour_at(raw, i);
}

int main() {
  const auto raw = random_ints<uint16_t>(kCount, 1, 1024);
  std::vector<uint32_t> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = colour_at(raw.data(), i);
  DeviceArray<uint16_t> draw(raw);
  DeviceArray<uint32_t> out(kCount);
  develop<<<(kCount + 255) / 256, 256>>>(draw.data(), out.data());
  Checks checks;
  checks.equal("develop", out.to_host(), want);
  return checks.exit_code();
}
