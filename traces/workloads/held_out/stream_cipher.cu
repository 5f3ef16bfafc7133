// Cryptography: a message is encrypted with an add-rotate-xor key stream, 64 bytes to a thread.
#include "../common.cuh"

__host__ __device__ void mix(uint32_t& a, uint32_t& b, uint32_t& c, int bits) {
  a += b;
  c ^= a;
  c = c << bits | c >> (32 - bits);
}

__host__ __device__ void quarter(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  mix(a, b, d, 16), mix(c, d, b, 12), mix(a, b, d, 8), mix(c, d, b, 7);
}

__host__ __device__ void encrypt_block(const uint32_t* key, int rounds, int block, uint32_t* words) {
  uint32_t x[16];
  for (int i = 0; i < 16; ++i) x[i] = i == 12 ? block : key[i];
  for (int round = 0; round < rounds; round += 2) {
    for (int i = 0; i < 4; ++i) quarter(x[i], x[4 + i], x[8 + i], x[12 + i]);
    for (int i = 0; i < 4; ++i) quarter(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
  }
  for (int i = 0; i < 16; ++i) words[block * 16 + i] ^= x[i] + key[i];
}

__global__ void encrypt(const uint32_t* key, int rounds, int blocks, uint32_t* words) {
  const int block = blockIdx.x * blockDim.x + threadIdx.x;
  if (block < blocks) encrypt_block(key, rounds, block, words);
}

int main() {
  const int blocks = 100000, rounds = 20;
  const auto key = random_ints<uint32_t>(16, 1, ~0u);
  auto words = random_ints<uint32_t>(blocks * 16, 2, ~0u);
  DeviceArray<uint32_t> dkey(key), dwords(words);
  encrypt<<<(blocks + 255) / 256, 256>>>(dkey.data(), rounds, blocks, dwords.data());
  for (int block = 0; block < blocks; ++block) encrypt_block(key.data(), rounds, block, words.data());
  Checks checks;
  checks.equal("encrypt", dwords.to_host(), words);
  return checks.exit_code();
}
