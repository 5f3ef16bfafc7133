// Ultrasound: echoes of a plane wave are delayed, turned in phase and summed over an aperture that widens with depth.
#include "../common.cuh"

constexpr int kElements = 128, kSamples = 1536, kLines = 192, kDepths = 512;
constexpr float kPitch = 4.8f, kTurns = 0.25f;  // lengths are in samples; turns of the carrier in one sample

__host__ __device__ float2 focus(const short2* echoes, int line, int depth) {
  const float x = line * (kPitch * kElements / kLines), z = 60 + depth * 1.2f, reach = z / 3,
              taper = 1 / (reach * reach);
  const int first = fmaxf(ceilf((x - reach) / kPitch), 0), last = fminf((x + reach) / kPitch, kElements - 1);
  float2 sum{};
  for (int e = first; e <= last; ++e) {
    const float dx = e * kPitch - x, delay = z + sqrtf(dx * dx + z * z), window = 1 - dx * dx * taper;
    const int sample = delay;
    const short2 early = echoes[e * kSamples + sample], late = echoes[e * kSamples + sample + 1];
    const float part = delay - sample, re = early.x + part * (late.x - early.x),
                im = early.y + part * (late.y - early.y);
    float sine, cosine;
    sincospif(2 * kTurns * (delay - 2 * z), &sine, &cosine);
    sum.x += window * (re * cosine - im * sine), sum.y += window * (re * sine + im * cosine);
  }
  return sum;
}

__host__ __device__ float brightness(float2 sum) { return log10f(1 + (sum.x * sum.x + sum.y * sum.y) * 1e-7f); }

__global__ void form_image(const short2* __restrict__ echoes, float* __restrict__ image) {
  const int depth = blockIdx.x * blockDim.x + threadIdx.x, line = blockIdx.y * blockDim.y + threadIdx.y;
  image[line * kDepths + depth] = brightness(focus(echoes, line, depth));
}

int main() {
  Random random(1);
  std::vector<short2> echoes(kElements * kSamples);
  for (short2& echo : echoes) echo = {short(random.below(4096) - 2048), short(random.below(4096) - 2048)};
  DeviceArray<short2> dechoes(echoes);
  DeviceArray<float> image(kLines * kDepths);
  form_image<<<dim3(kDepths / 32, kLines / 4), dim3(32, 4)>>>(dechoes.data(), image.data());
  const auto all = image.to_host();
  std::vector<float> got, want;
  for (int i = 0; i < kLines * kDepths; i += 5) {
    got.push_back(all[i]);
    want.push_back(brightness(focus(echoes.data(), i / kDepths, i % kDepths)));
  }
  Checks checks;
  checks.close("image", got, want, 5e-3);
  return checks.exit_code();
}
