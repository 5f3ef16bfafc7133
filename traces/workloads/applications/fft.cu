// Signal processing: a batch of 512-point Stockham FFTs, each in one block's shared memory.
#include <complex>

#include "../common.cuh"

constexpr int kPoints = 512;

__global__ void fft512(const float2* in, float2* out) {
  __shared__ float2 buffers[2][kPoints];
  const int t = threadIdx.x;
  buffers[0][t] = in[blockIdx.x * kPoints + t];
  buffers[0][t + kPoints / 2] = in[blockIdx.x * kPoints + t + kPoints / 2];
  int from = 0;
  for (int span = 1; span < kPoints; span *= 2, from ^= 1) {
    __syncthreads();
    const int k = t & (span - 1);
    float sine, cosine;
    __sincosf(-3.14159265f * k / span, &sine, &cosine);
    const float2 a = buffers[from][t], b = buffers[from][t + kPoints / 2];
    const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    buffers[from ^ 1][2 * t - k] = {a.x + turned.x, a.y + turned.y};
    buffers[from ^ 1][2 * t - k + span] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = t; i < kPoints; i += blockDim.x) out[blockIdx.x * kPoints + i] = buffers[from][i];
}

int main() {
  const int batch = 2048;
  const auto signal = random_reals(2 * batch * kPoints, 1);
  DeviceArray<float> in(signal), out(signal.size());
  fft512<<<batch, kPoints / 2>>>(reinterpret_cast<float2*>(in.data()), reinterpret_cast<float2*>(out.data()));
  const auto spectrum = out.to_host();
  std::vector<double> got, want;
  for (int i = 0; i < batch * kPoints; i += 997) {
    std::complex<double> sum = 0;
    const float* row = &signal[i / kPoints * kPoints * 2];
    for (int j = 0; j < kPoints; ++j)
      sum +=
          std::complex<double>(row[2 * j], row[2 * j + 1]) * std::polar(1.0, -2 * M_PI * j * (i % kPoints) / kPoints);
    got.insert(got.end(), {spectrum[2 * i], spectrum[2 * i + 1]});
    want.insert(want.end(), {sum.real(), sum.imag()});
  }
  Checks checks;
  checks.close("fft512", got, want, 1e-3);
  return checks.exit_code();
}
