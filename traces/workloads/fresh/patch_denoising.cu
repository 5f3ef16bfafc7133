// Medical imaging: non-local means, in which a pixel averages those nearby whose surrounding patches look like its own.
#include "../common.cuh"

constexpr int kWidth = 768, kHeight = 512, kSearch = 3, kHalo = kSearch + 1, kAcross = 32, kDown = 8;
constexpr float kSharpness = -12;

__host__ __device__ float clamped(const float* image, int x, int y) {
  return image[min(max(y, 0), kHeight - 1) * kWidth + min(max(x, 0), kWidth - 1)];
}

__global__ void denoise(const float* __restrict__ image, float* __restrict__ out) {
  __shared__ float tile[kDown + 2 * kHalo][kAcross + 2 * kHalo];
  const int left = blockIdx.x * kAcross, top = blockIdx.y * kDown;
  for (int y = threadIdx.y; y < kDown + 2 * kHalo; y += kDown)
    for (int x = threadIdx.x; x < kAcross + 2 * kHalo; x += kAcross)
      tile[y][x] = clamped(image, left + x - kHalo, top + y - kHalo);
  __syncthreads();
  const int x = threadIdx.x + kHalo, y = threadIdx.y + kHalo;
  float own[9], sum = 0, total = 0;
  for (int p = 0; p < 9; ++p) own[p] = tile[y + p / 3 - 1][x + p % 3 - 1];
  for (int dy = -kSearch; dy <= kSearch; ++dy)
#pragma unroll
    for (int dx = -kSearch; dx <= kSearch; ++dx) {
      float distance = 0;
      for (int p = 0; p < 9; ++p) {
        const float difference = own[p] - tile[y + dy + p / 3 - 1][x + dx + p % 3 - 1];
        distance += difference * difference;
      }
      const float weight = __expf(kSharpness * distance);
      sum += weight * tile[y + dy][x + dx], total += weight;
    }
  out[(top + threadIdx.y) * kWidth + left + threadIdx.x] = sum / total;
}

int main() {
  auto image = random_reals(kWidth * kHeight, 1, -0.1f, 0.1f);
  for (int i = 0; i < kWidth * kHeight; ++i) image[i] += (i % kWidth / 37 + i / kWidth / 23) % 3 * 0.4f;
  DeviceArray<float> dimage(image), out(image.size());
  denoise<<<dim3(kWidth / kAcross, kHeight / kDown), dim3(kAcross, kDown)>>>(dimage.data(), out.data());
  const auto all = out.to_host();
  std::vector<double> got, want;
  for (int i = 0; i < kWidth * kHeight; i += 13) {
    const auto at = [&](int dx, int dy) { return clamped(image.data(), i % kWidth + dx, i / kWidth + dy); };
    double sum = 0, total = 0;
    for (int dy = -kSearch; dy <= kSearch; ++dy)
      for (int dx = -kSearch; dx <= kSearch; ++dx) {
        double distance = 0;
        for (int p = 0; p < 9; ++p)
          distance += std::pow(at(p % 3 - 1, p / 3 - 1) - at(dx + p % 3 - 1, dy + p / 3 - 1), 2);
        const double weight = std::exp(kSharpness * distance);
        sum += weight * at(dx, dy), total += weight;
      }
    got.push_back(all[i]), want.push_back(sum / total);
  }
  Checks checks;
  checks.close("denoised", got, want, 1e-4);
  return checks.exit_code();
}
