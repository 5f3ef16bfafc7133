// Photography: a bilateral filter, which smooths an image but keeps its edges.
#include "../common.cuh"

__host__ __device__ float smooth(const float* image, int width, int height, int radius, int x, int y) {
  const float centre = image[y * width + x];
  float sum = 0, total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const float other = image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
      const float weight = expf(-(dx * dx + dy * dy) * 0.125f - (other - centre) * (other - centre) * 8.0f);
      sum += weight * other;
      total += weight;
    }
  }
  return sum / total;
}

__global__ void filter(const float* image, int width, int height, int radius, float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = smooth(image, width, height, radius, x, y);
}

int main() {
  const int width = 400, height = 304, radius = 3;
  const auto image = random_reals(width * height, 1, 0, 1);
  std::vector<float> want(image.size());
  for (int i = 0; i < width * height; ++i) want[i] = smooth(image.data(), width, height, radius, i % width, i / width);
  DeviceArray<float> dimage(image), out(image.size());
  filter<<<dim3(width / 16, height / 16), dim3(16, 16)>>>(dimage.data(), width, height, radius, out.data());
  Checks checks;
  checks.close("filter", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
