// Sorting: a pass of a radix sort, as each thread's counts of digits, their offsets, and a scatter.
#include "../common.cuh"

constexpr int kDigits = 16, kThreads = 128;

__global__ void count(const unsigned* keys, int run, int* counts) {
  __shared__ int own[kDigits][kThreads];
  const int thread = blockIdx.x * kThreads + threadIdx.x;
  for (int d = 0; d < kDigits; ++d) own[d][threadIdx.x] = 0;
  for (int i = 0; i < run; ++i) ++own[keys[thread * run + i] % kDigits][threadIdx.x];
  for (int d = 0; d < kDigits; ++d) counts[d * gridDim.x * kThreads + thread] = own[d][threadIdx.x];
}

__global__ void scatter(const unsigned* keys, int run, int* offsets, unsigned* sorted) {
  const int thread = blockIdx.x * kThreads + threadIdx.x;
  for (int i = 0; i < run; ++i) {
    const unsigned key = keys[thread * run + i];
    sorted[offsets[key % kDigits * gridDim.x * kThreads + thread]++] = key;
  }
}

int main() {
  const int blocks = 200, run = 20, n = blocks * kThreads * run;
  auto keys = random_ints<unsigned>(n, 1, 1 << 30);
  DeviceArray<unsigned> dkeys(keys), sorted(n);
  DeviceArray<int> counts(kDigits * blocks * kThreads);
  count<<<blocks, kThreads>>>(dkeys.data(), run, counts.data());
  auto offsets = counts.to_host();
  int total = 0;
  for (int& offset : offsets) total += offset, offset = total - offset;
  DeviceArray<int> doffsets(offsets);
  scatter<<<blocks, kThreads>>>(dkeys.data(), run, doffsets.data(), sorted.data());
  std::stable_sort(keys.begin(), keys.end(), [](unsigned a, unsigned b) { return a % kDigits < b % kDigits; });
  Checks checks;
  checks.equal("scatter", sorted.to_host(), keys);
  return checks.exit_code();
}
