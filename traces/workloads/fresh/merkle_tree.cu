// Ledgers: two levels of a four-way Merkle tree, each node the SHA3-256 hash of 128 bytes, by the Keccak permutation.
#include "../common.cuh"

struct Constants {
  uint64_t round[24];
};
__constant__ Constants device_constants;

__host__ __device__ uint64_t rotate(uint64_t word, int by) { return word << by | word >> (64 - by); }

template <int kWords>
__host__ __device__ void hash(const Constants& constants, const uint64_t* message, uint64_t* digest) {
  uint64_t state[25] = {};
  for (int i = 0; i < kWords; ++i) state[i] = message[i];
  state[kWords] ^= 6, state[16] ^= 1ull << 63;
  for (int round = 0; round < 24; ++round) {
    uint64_t parity[5] = {}, moved[25];
    for (int i = 0; i < 25; ++i) parity[i % 5] ^= state[i];
    for (int i = 0; i < 25; ++i) state[i] ^= parity[(i + 4) % 5] ^ rotate(parity[(i + 1) % 5], 1);
    moved[0] = state[0];
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int t = 0, x = 1, y = 0; t < 24; ++t) {
      const int next = (2 * x + 3 * y) % 5;
      moved[next * 5 + y] = rotate(state[y * 5 + x], (t + 1) * (t + 2) / 2 % 64);
      x = y, y = next;
    }
    for (int y = 0; y < 25; y += 5)
      for (int x = 0; x < 5; ++x) state[y + x] = moved[y + x] ^ (~moved[y + (x + 1) % 5] & moved[y + (x + 2) % 5]);
    state[0] ^= constants.round[round];
  }
  for (int i = 0; i < 4; ++i) digest[i] = state[i];
}

__global__ void hash_level(const uint64_t* __restrict__ children, uint64_t* __restrict__ parents) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  hash<16>(device_constants, children + i * 16, parents + i * 4);
}

int main() {
  const int n = 98304;
  Constants constants{};
  for (int i = 0, bits = 1; i < 24 * 7; ++i, bits = (bits << 1) ^ (bits >> 7) * 0x171)
    constants.round[i / 7] |= uint64_t(bits & 1) << ((1 << i % 7) - 1);
  Random random(1);
  std::vector<uint64_t> records(n * 16), want_leaves(n * 4), want_parents(n);
  for (uint64_t& word : records) word = random.bits() * 0x9e3779b97f4a7c15ull;
  for (int i = 0; i < n; ++i) hash<16>(constants, &records[i * 16], &want_leaves[i * 4]);
  for (int i = 0; i < n / 4; ++i) hash<16>(constants, &want_leaves[i * 16], &want_parents[i * 4]);
  CUDA_CHECK(cudaMemcpyToSymbol(device_constants, &constants, sizeof constants));
  DeviceArray<uint64_t> drecords(records), leaves(n * 4), parents(n);
  hash_level<<<n / 128, 128>>>(drecords.data(), leaves.data());
  hash_level<<<n / 4 / 128, 128>>>(leaves.data(), parents.data());
  uint64_t empty[4];
  hash<0>(constants, nullptr, empty);
  Checks checks;
  checks.that("known_answer", empty[0] == 0x66d71ebff8c6ffa7ull);
  checks.equal("leaves", leaves.to_host(), want_leaves);
  checks.equal("parents", parents.to_host(), want_parents);
  return checks.exit_code();
}
