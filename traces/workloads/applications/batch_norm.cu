// Training: each channel's mean and variance over a batch, and the normalised activations.
#include "../common.cuh"

__global__ void moments(const float* x, int batch, int channels, int area, float* mean, float* variance) {
  __shared__ float sums[32], squares[32];
  float sum = 0, square = 0;
  for (int i = threadIdx.x; i < batch * area; i += blockDim.x) {
    const float value = x[(i / area * channels + blockIdx.x) * area + i % area];
    sum += value;
    square += value * value;
  }
  for (int offset = 16; offset > 0; offset /= 2) {
    sum += __shfl_down_sync(~0u, sum, offset);
    square += __shfl_down_sync(~0u, square, offset);
  }
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum, squares[threadIdx.x / 32] = square;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < blockDim.x / 32; ++warp) sum += sums[warp], square += squares[warp];
  mean[blockIdx.x] = sum / (batch * area);
  variance[blockIdx.x] = square / (batch * area) - mean[blockIdx.x] * mean[blockIdx.x];
}

__global__ void normalise(float* x, int n, int channels, int area, const float* mean, const float* variance) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int channel = i / area % channels;
  x[i] = fmaxf((x[i] - mean[channel]) / sqrtf(variance[channel] + 1e-5f), 0.0f);
}

int main() {
  const int batch = 16, channels = 96, area = 28 * 28, n = batch * channels * area;
  const auto x = random_reals(n, 1);
  std::vector<double> sum(channels), square(channels), want(n);
  for (int i = 0; i < n; ++i) sum[i / area % channels] += x[i], square[i / area % channels] += x[i] * x[i];
  for (int i = 0; i < n; ++i) {
    const double mean = sum[i / area % channels] / (batch * area);
    want[i] =
        std::max(0.0, (x[i] - mean) / std::sqrt(square[i / area % channels] / (batch * area) - mean * mean + 1e-5));
  }
  DeviceArray<float> dx(x), mean(channels), variance(channels);
  moments<<<channels, 256>>>(dx.data(), batch, channels, area, mean.data(), variance.data());
  normalise<<<(n + 255) / 256, 256>>>(dx.data(), n, channels, area, mean.data(), variance.data());
  Checks checks;
  checks.close("normalise", dx.to_host(), want, 1e-4);
  return checks.exit_code();
}
