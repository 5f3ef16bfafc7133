// Number theory: the lengths of Collatz sequences, in 64-bit integers.
#include "../common.cuh"

constexpr int kCount = 60000;

__host__ __device__ int steps_from(int first, int i) {
  int steps = 0;
  for (uint64_t n = first + i; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

__global__ void count_steps(int first, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = steps_from(first, i);
}

int main() {
  const int first = 1000;
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = steps_from(first, i);
  DeviceArray<int> out(kCount);
  count_steps<<<(kCount + 255) / 256, 256>>>(first, out.data());
  Checks checks;
  checks.equal("count_steps", out.to_host(), want);
  return checks.exit_code();
}
