// Cryptography: ten rounds of an AES-shaped cipher whose look-up tables are in shared memory.
#include "../common.cuh"

constexpr int kRounds = 10;

struct Keys {
  uint32_t words[kRounds][4];
};

__host__ __device__ uint4 encrypt(uint4 block, const uint32_t* tables, const Keys& keys) {
  uint32_t s[4] = {block.x, block.y, block.z, block.w};
  for (int round = 0; round < kRounds; ++round) {
    uint32_t t[4];
    for (int c = 0; c < 4; ++c)
      t[c] = tables[s[c] >> 24] ^ tables[256 + (s[(c + 1) % 4] >> 16 & 255)] ^
             tables[512 + (s[(c + 2) % 4] >> 8 & 255)] ^ tables[768 + (s[(c + 3) % 4] & 255)];
    for (int c = 0; c < 4; ++c) s[c] = t[c] ^ keys.words[round][c];
  }
  return {s[0], s[1], s[2], s[3]};
}

__global__ void encrypt_blocks(int n, const uint32_t* tables, const __grid_constant__ Keys keys, uint4* data) {
  __shared__ uint32_t staged[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) staged[i] = tables[i];
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    data[i] = encrypt(data[i], staged, keys);
}

int main() {
  const int n = 1 << 18;
  const auto tables = random_ints<uint32_t>(1024, 1, ~0u);
  auto data = random_ints<uint32_t>(4 * n, 2, ~0u);
  Keys keys;
  Random random(3);
  for (auto& round : keys.words)
    for (uint32_t& word : round) word = random.bits();
  DeviceArray<uint32_t> dtables(tables), ddata(data);
  encrypt_blocks<<<512, 256>>>(n, dtables.data(), keys, reinterpret_cast<uint4*>(ddata.data()));
  for (int i = 0; i < 4 * n; i += 4) {
    const uint4 block = encrypt({data[i], data[i + 1], data[i + 2], data[i + 3]}, tables.data(), keys);
    data[i] = block.x, data[i + 1] = block.y, data[i + 2] = block.z, data[i + 3] = block.w;
  }
  Checks checks;
  checks.equal("encrypt_blocks", ddata.to_host(), data);
  return checks.exit_code();
}
