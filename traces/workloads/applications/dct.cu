// Compression: the 8x8 cosine transform and quantisation of an image.
#include "../common.cuh"

constexpr int kWidth = 2048, kHeight = 1024;
__constant__ float basis[8][8];

__global__ void dct_quantise(const unsigned char* image, const float* steps, float* out) {
  __shared__ float tile[8][33], rows[8][33];
  const int x = threadIdx.x, y = threadIdx.y, at = (blockIdx.y * 8 + y) * kWidth + blockIdx.x * 32 + x;
  tile[y][x] = image[at] - 128.0f;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += basis[y][k] * tile[k][x];
  rows[y][x] = sum;
  __syncthreads();

  // Lanes now take rows, so that a warp still reads one line of the basis.
  const int row = x % 8, left = x / 8 * 8;
  sum = 0;
  for (int k = 0; k < 8; ++k) sum += basis[y][k] * rows[row][left + k];
  tile[row][left + y] = sum;
  __syncthreads();
  out[at] = rintf(tile[y][x] / steps[y * 8 + x % 8]);
}

int main() {
  const auto image = random_ints<unsigned char>(kWidth * kHeight, 1, 256);
  const auto steps = random_reals(64, 2, 2, 20);
  float cosines[8][8];
  for (int i = 0; i < 64; ++i)
    cosines[i / 8][i % 8] = std::sqrt(i < 8 ? 0.125 : 0.25) * std::cos((2 * (i % 8) + 1) * (i / 8) * M_PI / 16);
  CUDA_CHECK(cudaMemcpyToSymbol(basis, cosines, sizeof cosines));
  DeviceArray<unsigned char> dimage(image);
  DeviceArray<float> dsteps(steps), out(image.size());
  dct_quantise<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(dimage.data(), dsteps.data(), out.data());
  const auto got = out.to_host();
  bool near = true;
  for (int i = 0; i < kWidth * kHeight; i += 37) {
    const int x = i % kWidth, y = i / kWidth;
    double sum = 0;
    for (int k = 0; k < 64; ++k)
      sum += cosines[y % 8][k / 8] * cosines[x % 8][k % 8] *
             (image[(y / 8 * 8 + k / 8) * kWidth + x / 8 * 8 + k % 8] - 128.0);
    near &= std::fabs(got[i] - sum / steps[y % 8 * 8 + x % 8]) < 0.501;
  }
  Checks checks;
  checks.that("dct_quantise", near);
  return checks.exit_code();
}
