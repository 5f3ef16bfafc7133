// Images of bytes: a 3x3 median by a sorting network, then Sobel edges.
#include "../common.cuh"

using Pixel = unsigned char;
constexpr int kWidth = 1280, kHeight = 960;

__host__ __device__ void gather(const Pixel* image, int x, int y, int (&around)[9]) {
  for (int i = 0; i < 9; ++i)
    around[i] = image[min(max(y + i / 3 - 1, 0), kHeight - 1) * kWidth + min(max(x + i % 3 - 1, 0), kWidth - 1)];
}

__host__ __device__ Pixel edge_of(const int (&p)[9]) {
  const int across = p[2] + 2 * p[5] + p[8] - p[0] - 2 * p[3] - p[6],
            down = p[6] + 2 * p[7] + p[8] - p[0] - 2 * p[1] - p[2];
  return min(255, static_cast<int>(sqrtf(across * across + down * down)));
}

__global__ void median(const Pixel* in, Pixel* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int p[9];
  gather(in, x, y, p);
  for (int i = 0; i < 5; ++i)
    for (int j = i + 1; j < 9; ++j) {
      const int low = min(p[i], p[j]);
      p[j] = max(p[i], p[j]), p[i] = low;
    }
  out[y * kWidth + x] = p[4];
}

__global__ void sobel(const Pixel* in, Pixel* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int p[9];
  gather(in, x, y, p);
  out[y * kWidth + x] = edge_of(p);
}

int main() {
  const auto image = random_ints<Pixel>(kWidth * kHeight, 1, 256);
  std::vector<Pixel> smooth(image.size()), edges(image.size());
  int p[9];
  for (int i = 0; i < kWidth * kHeight; ++i) {
    gather(image.data(), i % kWidth, i / kWidth, p);
    std::nth_element(p, p + 4, p + 9);
    smooth[i] = p[4];
  }
  for (int i = 0; i < kWidth * kHeight; ++i) {
    gather(smooth.data(), i % kWidth, i / kWidth, p);
    edges[i] = edge_of(p);
  }
  DeviceArray<Pixel> dimage(image), dsmooth(image.size()), dedges(image.size());
  median<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(dimage.data(), dsmooth.data());
  sobel<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(dsmooth.data(), dedges.data());
  Checks checks;
  checks.equal("median", dsmooth.to_host(), smooth);
  checks.equal("sobel", dedges.to_host(), edges);
  return checks.exit_code();
}
