// Coding: the Walsh-Hadamard transform of each block of a signal, in shared memory.
#include "../common.cuh"

constexpr int kLength = 1024, kBlocks = 1024;

__host__ __device__ void butterfly(int* values, int pair, int span) {
  const int low = pair / span * 2 * span + pair % span, a = values[low], b = values[low + span];
  values[low] = a + b, values[low + span] = a - b;
}

__global__ void transform(int* signal) {
  __shared__ int values[kLength];
  signal += blockIdx.x * kLength;
  for (int i = threadIdx.x; i < kLength; i += blockDim.x) values[i] = signal[i];
  for (int span = 1; span < kLength; span *= 2) {
    __syncthreads();
    butterfly(values, threadIdx.x, span);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kLength; i += blockDim.x) signal[i] = values[i];
}

int main() {
  auto signal = random_ints(kLength * kBlocks, 1, 1000);
  DeviceArray<int> dsignal(signal);
  transform<<<kBlocks, kLength / 2>>>(dsignal.data());
  for (int span = 1; span < kLength; span *= 2)
    for (int pair = 0; pair < kLength * kBlocks / 2; ++pair) butterfly(signal.data(), pair, span);
  Checks checks;
  checks.equal("transform", dsignal.to_host(), signal);
  return checks.exit_code();
}
