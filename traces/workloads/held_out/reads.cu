// Genomics: the canonical k-mers of each read are hashed, for its least hash and a table of counts.
#include "../common.cuh"

constexpr int kMer = 21, kBuckets = 1 << 20;

template <typename Count>
__host__ __device__ uint32_t scan_read(const char* bases, int length, Count count) {
  uint64_t forward = 0, reverse = 0;
  uint32_t least = ~0u;
  for (int i = 0; i < length; ++i) {
    const uint64_t code = bases[i] >> 1 & 3;
    forward = (forward << 2 | code) & ((1ull << 2 * kMer) - 1);
    reverse = reverse >> 2 | (code ^ 2) << 2 * (kMer - 1);
    if (i < kMer - 1) continue;
    const uint32_t hash = (forward < reverse ? forward : reverse) * 0x9e3779b97f4a7c15ull >> 32;
    least = hash < least ? hash : least;
    count(hash % kBuckets);
  }
  return least;
}

struct Tally {
  int* counts;
  __host__ __device__ void operator()(uint32_t bucket) const {
#ifdef __CUDA_ARCH__
    atomicAdd(&counts[bucket], 1);
#else
    ++counts[bucket];
#endif
  }
};

__global__ void sketch(const char* bases, int n, int length, int* counts, uint32_t* least) {
  const int read = blockIdx.x * blockDim.x + threadIdx.x;
  if (read < n) least[read] = scan_read(bases + read * length, length, Tally{counts});
}

int main() {
  const int n = 20000, length = 75;
  auto bases = random_ints<char>(n * length, 1, 4);
  for (char& base : bases) base = "ACGT"[static_cast<int>(base)];
  std::vector<int> counts(kBuckets);
  std::vector<uint32_t> least(n);
  for (int read = 0; read < n; ++read) least[read] = scan_read(&bases[read * length], length, Tally{counts.data()});
  DeviceArray<char> dbases(bases);
  DeviceArray<int> dcounts(kBuckets);
  DeviceArray<uint32_t> dleast(n);
  sketch<<<(n + 127) / 128, 128>>>(dbases.data(), n, length, dcounts.data(), dleast.data());
  Checks checks;
  checks.equal("least", dleast.to_host(), least);
  checks.equal("counts", dcounts.to_host(), counts);
  return checks.exit_code();
}
