// Chemistry: the stored fingerprint that differs least from each query, by population counts.
#include "../common.cuh"

constexpr int kCount = 32768, kWords = 8;

__host__ __device__ int ones(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

__host__ __device__ int closest_to(const uint32_t* queries, const uint32_t* library, int entries, int i) {
  int best = INT32_MAX;
  for (int entry = 0; entry < entries; ++entry) {
    int distance = 0;
    for (int word = 0; word < kWords; ++word)
      distance += ones(queries[word * kCount + i] ^ library[entry * kWords + word]);
    best = min(best, distance << 16 | entry);
  }
  return best;
}

__global__ void match(const uint32_t* queries, const uint32_t* library, int entries, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = closest_to(queries, library, entries, i);
}

int main() {
  const auto queries = random_ints<uint32_t>(kCount * kWords, 1, ~0u);
  const auto library = random_ints<uint32_t>(96 * kWords, 2, ~0u);
  const int entries = 96;
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = closest_to(queries.data(), library.data(), entries, i);
  DeviceArray<uint32_t> dqueries(queries);
  DeviceArray<uint32_t> dlibrary(library);
  DeviceArray<int> out(kCount);
  match<<<(kCount + 127) / 128, 128>>>(dqueries.data(), dlibrary.data(), entries, out.data());
  Checks checks;
  checks.equal("match", out.to_host(), want);
  return checks.exit_code();
}
