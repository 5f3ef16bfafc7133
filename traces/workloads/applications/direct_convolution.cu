// Neural networks: a 3x3 convolution layer over many channels, a thread to each output.
#include "../common.cuh"

__host__ __device__ float output_at(const float* in, const float* weights, int channels, int size, int i) {
  const int x = i % size, y = i / size % size, filter = i / (size * size);
  float sum = 0;
  for (int c = 0; c < channels; ++c) {
    for (int ky = 0; ky < 3; ++ky) {
      for (int kx = 0; kx < 3; ++kx) {
        const int row = y + ky - 1, column = x + kx - 1;
        if (row >= 0 && row < size && column >= 0 && column < size) {
          sum += in[(c * size + row) * size + column] * weights[((filter * channels + c) * 3 + ky) * 3 + kx];
        }
      }
    }
  }
  return sum > 0 ? sum : 0.1f * sum;
}

__global__ void convolve(const float* in, const float* weights, int channels, int size, int n, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = output_at(in, weights, channels, size, i);
}

int main() {
  const int channels = 16, filters = 32, size = 56, n = filters * size * size;
  const auto in = random_reals(channels * size * size, 1), weights = random_reals(filters * channels * 9, 2);
  std::vector<float> want(n);
  for (int i = 0; i < n; ++i) want[i] = output_at(in.data(), weights.data(), channels, size, i);
  DeviceArray<float> din(in), dweights(weights), out(n);
  convolve<<<(n + 255) / 256, 256>>>(din.data(), dweights.data(), channels, size, n, out.data());
  Checks checks;
  checks.close("convolve", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
