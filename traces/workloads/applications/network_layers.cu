// Neural networks: strided max pooling, and a gated activation in half precision.
#include <cuda_fp16.h>

#include "../common.cuh"

constexpr int kSide = 112, kPooled = 56;

__host__ __device__ float pooled(int i, int side, int pooled_side, const float* in) {
  const int x = i % pooled_side, y = i / pooled_side % pooled_side, plane = i / pooled_side / pooled_side;
  float peak = -1e30f;
  for (int row = max(2 * y - 1, 0); row <= 2 * y + 1; ++row)
    for (int column = max(2 * x - 1, 0); column <= 2 * x + 1; ++column)
      peak = fmaxf(peak, in[(plane * side + row) * side + column]);
  return peak;
}

__global__ void max_pool(int side, int pooled_side, const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = pooled(i, side, pooled_side, in);
}

__global__ void swiglu(const half2* gates, const half2* values, half2* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float2 gate = __half22float2(gates[i]);
  out[i] = __hmul2(__floats2half2_rn(gate.x / (1 + __expf(-gate.x)), gate.y / (1 + __expf(-gate.y))), values[i]);
}

int main() {
  const int planes = 256, outputs = planes * kPooled * kPooled, n = 1 << 22;
  const auto image = random_reals(planes * kSide * kSide, 1);
  const auto gates = random_reals<half>(n, 2), values = random_reals<half>(n, 3);
  DeviceArray<float> dimage(image), dpooled(outputs);
  DeviceArray<half> dgates(gates), dvalues(values), gated(n);
  max_pool<<<outputs / 256, 256>>>(kSide, kPooled, dimage.data(), dpooled.data());
  swiglu<<<n / 2 / 512, 512>>>(reinterpret_cast<half2*>(dgates.data()), reinterpret_cast<half2*>(dvalues.data()),
                               reinterpret_cast<half2*>(gated.data()));
  std::vector<float> peaks(outputs), got, want;
  for (int i = 0; i < outputs; ++i) peaks[i] = pooled(i, kSide, kPooled, image.data());
  const auto result = gated.to_host();
  for (int i = 0; i < n; i += 17) {
    const float gate = gates[i];
    got.push_back(result[i]);
    want.push_back(gate / (1 + std::exp(-gate)) * static_cast<float>(values[i]));
  }
  Checks checks;
  checks.equal("max_pool", dpooled.to_host(), peaks);
  checks.close("swiglu", got, want, 2e-3);
  return checks.exit_code();
}
