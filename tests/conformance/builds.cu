// One kernel with calls, a stack, shared memory, shuffles, atomics and library functions, to be built in many ways:
// with -G, -lineinfo or --use_fast_math, and by clang.
#include "../../traces/workloads/common.cuh"

constexpr int kThreads = 128, kBlocks = 3, kCount = kThreads * kBlocks;

struct Sample {
  float value;
  short rank;
  unsigned char flags[3];
};

__host__ __device__ unsigned steps_to_one(unsigned n) { return n <= 1 ? 0 : 1 + steps_to_one(n % 2 ? n - 1 : n / 2); }

__host__ __device__ __attribute__((noinline)) Sample describe(float x, int n) {
  int digits[8];
  for (int i = 0; i < 8; ++i) digits[i] = n / (i + 1) % 10;
  Sample sample{expf(-x * x) + sinf(x) / (2 + cosf(x)) + sqrtf(fabsf(x)) * logf(3 + x), short(digits[n % 8] - 5), {}};
  switch (n % 4) {
    case 0: sample.flags[0] = steps_to_one(n); break;
    case 1: sample.flags[1] = (1ull * n * n * n >> 7) % 251; break;
    default: sample.flags[2] = static_cast<unsigned char>(double(n) / 7);
  }
  return sample;
}

__host__ __device__ int score(const Sample& sample) { return sample.rank * (sample.flags[0] + sample.flags[1] - sample.flags[2]); }

__global__ void mixed(const float* x, const int* n, float* values, int* total) {
  __shared__ Sample samples[kThreads];
  const int i = blockIdx.x * kThreads + threadIdx.x;
  samples[threadIdx.x] = describe(x[i], n[i]);
  __syncthreads();
  const Sample& opposite = samples[kThreads - 1 - threadIdx.x];
  values[i] = opposite.value;
  int sum = score(opposite);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

int main() {
  const auto x = random_reals(kCount, 1, -2, 2);
  const auto n = random_ints(kCount, 2, 1000);
  std::vector<float> values(kCount);
  std::vector<int> total(1);
  for (int i = 0; i < kCount; ++i) {
    const Sample sample = describe(x[i], n[i]);
    values[i ^ (kThreads - 1)] = sample.value;
    total[0] += score(sample);
  }
  DeviceArray<float> device_x(x), device_values(kCount);
  DeviceArray<int> device_n(n), device_total(1);
  mixed<<<kBlocks, kThreads>>>(device_x.data(), device_n.data(), device_values.data(), device_total.data());
  Checks checks;
  checks.close("values", device_values.to_host(), values, 1e-5);
  checks.equal("total", device_total.to_host(), total);
  return checks.exit_code();
}
