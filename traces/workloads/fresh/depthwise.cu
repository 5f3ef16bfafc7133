// Vision networks: a 7x7 depthwise convolution in half precision, two channels and four pixels to a thread.
#include <cuda_fp16.h>

#include "../common.cuh"

constexpr int kSide = 28, kPairs = 192, kTaps = 7, kRun = 4;

__global__ void __launch_bounds__(kPairs) filter(const half2* __restrict__ in, const half2* __restrict__ weights,
                                                 const half2* __restrict__ bias, half2* __restrict__ out) {
  const int pair = threadIdx.x, left = blockIdx.x * kRun, y = blockIdx.y, image = blockIdx.z * kSide * kSide;
  half2 sum[kRun];
  for (half2& value : sum) value = bias[pair];
  for (int dy = max(0, 3 - y); dy < min(kTaps, kSide + 3 - y); ++dy) {
    half2 row[kRun + kTaps - 1];
#pragma unroll
    for (int i = 0; i < kRun + kTaps - 1; ++i) {
      const int x = left + i - 3;
      row[i] = x >= 0 && x < kSide ? in[(image + (y + dy - 3) * kSide + x) * kPairs + pair] : __float2half2_rn(0);
    }
#pragma unroll
    for (int dx = 0; dx < kTaps; ++dx) {
      const half2 weight = weights[(dy * kTaps + dx) * kPairs + pair];
      for (int i = 0; i < kRun; ++i) sum[i] = __hfma2(weight, row[i + dx], sum[i]);
    }
  }
  for (int i = 0; i < kRun; ++i) out[(image + y * kSide + left + i) * kPairs + pair] = sum[i];
}

int main() {
  const int batch = 16, channels = 2 * kPairs, n = batch * kSide * kSide * channels;
  const auto in = random_reals<half>(n, 1), bias = random_reals<half>(channels, 2, -0.2f, 0.2f);
  const auto weights = random_reals<half>(kTaps * kTaps * channels, 3, -0.2f, 0.2f);
  DeviceArray<half> din(in), dweights(weights), dbias(bias), out(n);
  filter<<<dim3(kSide / kRun, kSide, batch), kPairs>>>((half2*)din.data(), (half2*)dweights.data(),
                                                       (half2*)dbias.data(), (half2*)out.data());
  const auto all = out.to_host();
  std::vector<float> got, want;
  for (int i = 0; i < n; i += 97) {
    const int c = i % channels, x = i / channels % kSide, y = i / channels / kSide % kSide;
    float sum = bias[c];
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      const int dx = tap % kTaps - 3, dy = tap / kTaps - 3;
      if (x + dx >= 0 && x + dx < kSide && y + dy >= 0 && y + dy < kSide)
        sum += float(in[i + (dy * kSide + dx) * channels]) * float(weights[tap * channels + c]);
    }
    got.push_back(all[i]), want.push_back(sum);
  }
  Checks checks;
  checks.close("filtered", got, want, 1.5e-2);
  return checks.exit_code();
}
