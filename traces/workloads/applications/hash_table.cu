// Databases: building an open-addressing hash table with compare-and-swap, then probing it.
#include "../common.cuh"

constexpr uint32_t kSlots = 1 << 20;

__device__ uint32_t home_of(uint32_t key) {
  key = (key ^ key >> 16) * 0x85EBCA6Bu;
  key = (key ^ key >> 13) * 0xC2B2AE35u;
  return (key ^ key >> 16) % kSlots;
}

__global__ void build(int n, const uint32_t* keys, uint2* table) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const uint32_t key = keys[i];
  uint32_t slot = home_of(key);
  while (atomicCAS(&table[slot].x, 0, key) != 0) slot = (slot + 1) % kSlots;
  table[slot].y = i;
}

__global__ void probe(int n, const uint32_t* keys, const uint2* __restrict__ table, int* rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const uint32_t key = keys[i];
  uint32_t slot = home_of(key);
  uint2 entry = table[slot];
  while (entry.x != key && entry.x != 0) entry = table[slot = (slot + 1) % kSlots];
  rows[i] = entry.x == key ? static_cast<int>(entry.y) : -1;
}

int main() {
  const int n = 400000, probes = 800000;
  const auto key_of = [](int row) { return (row + 1u) * 2654435761u; };
  std::vector<uint32_t> keys(n), wanted(probes);
  auto want = random_ints(probes, 1, 2 * n);
  for (int i = 0; i < n; ++i) keys[i] = key_of(i);
  for (int i = 0; i < probes; ++i) {
    wanted[i] = key_of(want[i]);
    if (want[i] >= n) want[i] = -1;
  }
  DeviceArray<uint32_t> dkeys(keys), dwanted(wanted);
  DeviceArray<uint2> table(kSlots);
  DeviceArray<int> rows(probes);
  build<<<(n + 255) / 256, 256>>>(n, dkeys.data(), table.data());
  probe<<<probes / 256, 256>>>(probes, dwanted.data(), table.data(), rows.data());
  Checks checks;
  checks.equal("probe", rows.to_host(), want);
  return checks.exit_code();
}
