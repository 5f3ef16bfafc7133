// Cryptography: the SHA-256 compression of one 64-byte block per thread, fully unrolled.
#include "../common.cuh"

__constant__ uint32_t round_keys[64];

__host__ __device__ uint32_t rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

__host__ __device__ void compress(const uint32_t* block, const uint32_t* keys, uint32_t* digest) {
  uint32_t w[16],
      s[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  for (int i = 0; i < 16; ++i) w[i] = block[i];
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 0; i < 64; ++i) {
    if (i >= 16) {
      const uint32_t a = w[(i + 1) % 16], b = w[(i + 14) % 16];
      w[i % 16] +=
          (rotate(a, 7) ^ rotate(a, 18) ^ a >> 3) + w[(i + 9) % 16] + (rotate(b, 17) ^ rotate(b, 19) ^ b >> 10);
    }
    const uint32_t t1 = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) +
                        ((s[4] & s[5]) ^ (~s[4] & s[6])) + keys[i] + w[i % 16];
    const uint32_t t2 =
        (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) + ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
    for (int j = 7; j > 0; --j) s[j] = s[j - 1];
    s[4] += t1, s[0] = t1 + t2;
  }
  for (int i = 0; i < 8; ++i) digest[i] = s[i];
}

__global__ void hash_blocks(const uint32_t* blocks, uint32_t* digests) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  compress(blocks + i * 16, round_keys, digests + i * 8);
}

int main() {
  const int n = 1 << 17;
  std::vector<uint32_t> keys;  // the fractions of the primes' cube roots
  for (int candidate = 2; keys.size() < 64; ++candidate) {
    int divisor = 2;
    while (candidate % divisor != 0) ++divisor;
    if (divisor == candidate) keys.push_back(std::fmod(std::cbrt(candidate), 1.0) * 0x1p32);
  }
  const auto blocks = random_ints<uint32_t>(n * 16, 1, ~0u);
  std::vector<uint32_t> want(n * 8);
  for (int i = 0; i < n; ++i) compress(&blocks[i * 16], keys.data(), &want[i * 8]);
  CUDA_CHECK(cudaMemcpyToSymbol(round_keys, keys.data(), sizeof round_keys));
  DeviceArray<uint32_t> dblocks(blocks), digests(want.size());
  hash_blocks<<<n / 256, 256>>>(dblocks.data(), digests.data());
  Checks checks;
  checks.equal("hash_blocks", digests.to_host(), want);
  return checks.exit_code();
}
