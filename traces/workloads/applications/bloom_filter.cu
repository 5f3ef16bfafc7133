// Databases: which keys a Bloom filter may hold.
#include "../common.cuh"

constexpr int kCount = 700000, kWords = 1 << 20;

__host__ __device__ int may_hold(const uint32_t* words, const uint32_t* keys, int hashes, int i) {
  uint32_t hash = keys[i] * 0x9e3779b1u;
  const uint32_t step = (hash >> 17 | hash << 15) | 1;
  for (int k = 0; k < hashes; ++k, hash += step)
    if ((words[hash / 32 % kWords] >> hash % 32 & 1) == 0) return 0;
  return 1;
}

__global__ void look_up(const uint32_t* words, const uint32_t* keys, int hashes, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = may_hold(words, keys, hashes, i);
}

int main() {
  const auto words = random_ints<uint32_t>(kWords, 1, ~0u);
  const auto keys = random_ints<uint32_t>(kCount, 2, ~0u);
  const int hashes = 6;
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = may_hold(words.data(), keys.data(), hashes, i);
  DeviceArray<uint32_t> dwords(words);
  DeviceArray<uint32_t> dkeys(keys);
  DeviceArray<int> out(kCount);
  look_up<<<(kCount + 255) / 256, 256>>>(dwords.data(), dkeys.data(), hashes, out.data());
  Checks checks;
  checks.equal("look_up", out.to_host(), want);
  return checks.exit_code();
}
