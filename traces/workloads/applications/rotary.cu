// Transformers: RMS normalisation of each token, and rotary position embedding.
#include "../common.cuh"

constexpr int kTokens = 2048, kWidth = 1024;

__host__ __device__ void rotate_pair(float* values, int pair) {
  const float angle = pair / (kWidth / 2) * exp2f(-0.2f * (pair % 64)) * 0.01f;
  const float x = values[2 * pair], y = values[2 * pair + 1], c = cosf(angle), s = sinf(angle);
  values[2 * pair] = x * c - y * s, values[2 * pair + 1] = x * s + y * c;
}

__global__ void normalise(const float* in, const float* gains, float* out) {
  __shared__ float partial[8];
  in += blockIdx.x * kWidth, out += blockIdx.x * kWidth;
  float sum = 0;
  for (int i = threadIdx.x; i < kWidth; i += blockDim.x) sum += in[i] * in[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (const float part : partial) sum += part;
  const float scale = rsqrtf(sum / kWidth);
  for (int i = threadIdx.x; i < kWidth; i += blockDim.x) out[i] = in[i] * scale * gains[i];
}

__global__ void embed(float* values) { rotate_pair(values, blockIdx.x * blockDim.x + threadIdx.x); }

int main() {
  auto values = random_reals(kTokens * kWidth, 1);
  const auto gains = random_reals(kWidth, 2);
  DeviceArray<float> in(values), dgains(gains), out(values.size());
  normalise<<<kTokens, 256>>>(in.data(), dgains.data(), out.data());
  embed<<<values.size() / 512, 256>>>(out.data());
  for (float* token = values.data(); token < values.data() + values.size(); token += kWidth) {
    double sum = 0;
    for (int i = 0; i < kWidth; ++i) sum += token[i] * token[i];
    for (int i = 0; i < kWidth; ++i) token[i] *= gains[i] / std::sqrt(sum / kWidth);
  }
  for (size_t pair = 0; pair < values.size() / 2; ++pair) rotate_pair(values.data(), pair);
  Checks checks;
  checks.close("rotary", out.to_host(), values, 1e-3);
  return checks.exit_code();
}
