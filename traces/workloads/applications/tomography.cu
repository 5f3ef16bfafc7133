// Imaging: back-projection of a sinogram, and rotation of an image with bilinear sampling.
#include "../common.cuh"

constexpr int kSide = 384, kAngles = 48, kDetectors = 576, kLarge = 1536;

__host__ __device__ float between(const float* samples, float at) {
  const int left = static_cast<int>(at);
  return samples[left] + (at - left) * (samples[left + 1] - samples[left]);
}

__host__ __device__ float projected(int x, int y, const float2* ways, const float* sinogram) {
  float sum = 0;
  for (int a = 0; a < kAngles; ++a)
    sum +=
        between(sinogram + a * kDetectors, (x - kSide / 2) * ways[a].x + (y - kSide / 2) * ways[a].y + kDetectors / 2);
  return sum;
}

__host__ __device__ float rotated(int x, int y, const float* image) {
  const float u = 0.8f * (x - kLarge / 2) - 0.6f * (y - kLarge / 2) + kLarge / 2 + 0.1f,
              v = 0.6f * (x - kLarge / 2) + 0.8f * (y - kLarge / 2) + kLarge / 2 + 0.1f;
  if (u < 0 || v < 0 || u >= kLarge - 1 || v >= kLarge - 1) return 0;
  const int row = static_cast<int>(v);
  const float above = between(image + row * kLarge, u), below = between(image + (row + 1) * kLarge, u);
  return above + (v - row) * (below - above);
}

__global__ void back_project(const float2* ways, const float* sinogram, float* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * kSide + x] = projected(x, y, ways, sinogram);
}

__global__ void rotate(const float* in, float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * kLarge + x] = rotated(x, y, in);
}

int main() {
  const auto sinogram = random_reals(kAngles * kDetectors, 1), photo = random_reals(kLarge * kLarge, 2);
  std::vector<float2> ways(kAngles);
  for (int a = 0; a < kAngles; ++a) ways[a] = {cosf(a * 3.14159265f / kAngles), sinf(a * 3.14159265f / kAngles)};
  std::vector<float> slice(kSide * kSide), turned(photo.size());
  for (int i = 0; i < kSide * kSide; ++i) slice[i] = projected(i % kSide, i / kSide, ways.data(), sinogram.data());
  for (int i = 0; i < kLarge * kLarge; ++i) turned[i] = rotated(i % kLarge, i / kLarge, photo.data());
  DeviceArray<float2> dways(ways);
  DeviceArray<float> dsinogram(sinogram), dphoto(photo), dslice(slice.size()), dturned(photo.size());
  back_project<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(dways.data(), dsinogram.data(), dslice.data());
  rotate<<<dim3(kLarge / 32, kLarge / 8), dim3(32, 8)>>>(dphoto.data(), dturned.data());
  Checks checks;
  checks.close("back_project", dslice.to_host(), slice, 2e-3);
  checks.close("rotate", dturned.to_host(), turned, 2e-3);
  return checks.exit_code();
}
