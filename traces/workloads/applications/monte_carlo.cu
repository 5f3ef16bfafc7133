// Finance: an Asian option priced over random paths, with a counter-based generator and Box-Muller.
#include "../common.cuh"

constexpr int kSteps = 16;

__host__ __device__ uint2 philox(uint2 counter, uint32_t key) {
  for (int round = 0; round < 10; ++round, key += 0x9E3779B9u) {
    const uint64_t product = uint64_t{0xD256D193u} * counter.x;
    counter = {static_cast<uint32_t>(product >> 32) ^ key ^ counter.y, static_cast<uint32_t>(product)};
  }
  return counter;
}

__host__ __device__ float payoff(uint32_t path) {
  float price = 100, sum = 0;
  for (uint32_t step = 0; step < kSteps; ++step) {
    const uint2 bits = philox({path, step}, 42);
    const float normal = sqrtf(-2 * logf(((bits.x >> 8) + 1) * 0x1p-24f)) * cosf(6.2831853f * (bits.y >> 8) * 0x1p-24f);
    price *= expf(0.001f + 0.05f * normal);
    sum += price;
  }
  return fmaxf(sum / kSteps - 100, 0);
}

__global__ void price_paths(double* total) {
  float value = payoff(blockIdx.x * blockDim.x + threadIdx.x);
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, static_cast<double>(value));
}

int main() {
  const int paths = 768 * 128;
  std::vector<double> want(1);
  for (int path = 0; path < paths; ++path) want[0] += payoff(path);
  DeviceArray<double> total(1);
  price_paths<<<paths / 128, 128>>>(total.data());
  Checks checks;
  checks.close("price_paths", total.to_host(), want, 1e-4);
  return checks.exit_code();
}
