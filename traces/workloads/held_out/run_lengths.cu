// Columnar storage: bit-packed values are unpacked through a dictionary, and runs are expanded.
#include "../common.cuh"

__host__ __device__ unsigned code_at(const unsigned* packed, int bits, int i) {
  const int word = i * bits / 32, shift = i * bits % 32;
  unsigned code = packed[word] >> shift;
  if (shift + bits > 32) code |= packed[word + 1] << (32 - shift);
  return code & ((1u << bits) - 1);
}

__global__ void unpack(const unsigned* packed, int bits, const int* dictionary, int n, int* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = dictionary[code_at(packed, bits, i)];
}

__global__ void expand(const int* values, const int* starts, int n, int* out) {
  const int run = blockIdx.x * blockDim.x + threadIdx.x;
  if (run >= n) return;
  for (int i = starts[run]; i < starts[run + 1]; ++i) out[i] = values[run];
}

int main() {
  const int n = 400000, bits = 11;
  const auto packed = random_ints<unsigned>(n * bits / 32 + 1, 1, ~0u);
  const auto dictionary = random_ints(1 << bits, 2, 1000000);
  std::vector<int> starts{0}, want;
  for (const int length : random_ints(n, 3, 6)) {
    want.insert(want.end(), length + 1, dictionary[code_at(packed.data(), bits, starts.size() - 1)]);
    starts.push_back(want.size());
  }
  DeviceArray<unsigned> dpacked(packed);
  DeviceArray<int> ddictionary(dictionary), dstarts(starts), values(n), out(want.size());
  unpack<<<(n + 255) / 256, 256>>>(dpacked.data(), bits, ddictionary.data(), n, values.data());
  expand<<<(n + 255) / 256, 256>>>(values.data(), dstarts.data(), n, out.data());
  Checks checks;
  checks.equal("expand", out.to_host(), want);
  return checks.exit_code();
}
