// Signal processing: a complex matched filter that keeps every fourth output.
#include "../common.cuh"

constexpr int kCount = 65536, kTaps = 64;

__host__ __device__ float power_at(const float* echo, const float* pulse, int i) {
  float real = 0, imaginary = 0;
  for (int k = 0; k < kTaps; ++k) {
    const float a = echo[2 * (4 * i + k)], b = echo[2 * (4 * i + k) + 1];
    real += a * pulse[2 * k] + b * pulse[2 * k + 1];
    imaginary += b * pulse[2 * k] - a * pulse[2 * k + 1];
  }
  return real * real + imaginary * imaginary;
}

__global__ void compress(const float* echo, const float* pulse, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = power_at(echo, pulse, i);
}

int main() {
  const auto echo = random_reals(8 * kCount + 2 * kTaps, 1);
  const auto pulse = random_reals(2 * kTaps, 2);
  std::vector<float> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = power_at(echo.data(), pulse.data(), i);
  DeviceArray<float> decho(echo);
  DeviceArray<float> dpulse(pulse);
  DeviceArray<float> out(kCount);
  compress<<<(kCount + 255) / 256, 256>>>(decho.data(), dpulse.data(), out.data());
  Checks checks;
  checks.close("compress", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
