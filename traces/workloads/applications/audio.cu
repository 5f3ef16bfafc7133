// Audio: a cascade of recursive filters on each channel, and a level of the Haar wavelet transform.
#include "../common.cuh"

constexpr int kChannels = 8192, kSamples = 192, kStages = 4;

__host__ __device__ void filter_channel(const float* in, float* out, const float* taps, int channel) {
  float first[kStages] = {}, second[kStages] = {};
  for (int t = 0; t < kSamples; ++t) {
    float x = in[t * kChannels + channel];
    for (int s = 0; s < kStages; ++s) {
      const float y = taps[5 * s] * x + first[s];
      first[s] = taps[5 * s + 1] * x - taps[5 * s + 3] * y + second[s];
      second[s] = taps[5 * s + 2] * x - taps[5 * s + 4] * y;
      x = y;
    }
    out[t * kChannels + channel] = x;
  }
}

__global__ void equalise(const float* __restrict__ in, float* __restrict__ out, const float* __restrict__ taps) {
  filter_channel(in, out, taps, blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void haar(const float* in, float* out, int half) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float even = in[2 * i], odd = in[2 * i + 1];
  out[i] = 0.5f * (even + odd);
  out[half + i] = 0.5f * (even - odd);
}

int main() {
  const int half = kChannels * kSamples / 2;
  const auto in = random_reals(2 * half, 1), taps = random_reals(5 * kStages, 2, 0.2f, 0.6f);
  std::vector<float> filtered(in.size()), want(in.size());
  for (int channel = 0; channel < kChannels; ++channel)
    filter_channel(in.data(), filtered.data(), taps.data(), channel);
  for (int i = 0; i < half; ++i) {
    want[i] = 0.5f * (filtered[2 * i] + filtered[2 * i + 1]);
    want[half + i] = 0.5f * (filtered[2 * i] - filtered[2 * i + 1]);
  }
  DeviceArray<float> din(in), dtaps(taps), dfiltered(in.size()), out(in.size());
  equalise<<<kChannels / 64, 64>>>(din.data(), dfiltered.data(), dtaps.data());
  haar<<<half / 256, 256>>>(dfiltered.data(), out.data(), half);
  Checks checks;
  checks.close("audio", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
