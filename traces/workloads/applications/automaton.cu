// Parsing: a table-driven state machine run over many short records.
#include "../common.cuh"

constexpr int kCount = 65536, kLength = 64, kStates = 48, kLetters = 32;

__host__ __device__ int accepted_in(const uint8_t* text, const uint8_t* table, int i) {
  int state = 0, accepted = 0;
  for (int at = 0; at < kLength; ++at) {
    state = table[state * kLetters + text[at * kCount + i]];
    accepted += state < 4;
  }
  return accepted;
}

__global__ void recognise(const uint8_t* text, const uint8_t* table, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = accepted_in(text, table, i);
}

int main() {
  const auto text = random_ints<uint8_t>(kCount * kLength, 1, kLetters);
  const auto table = random_ints<uint8_t>(kStates * kLetters, 2, kStates);
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = accepted_in(text.data(), table.data(), i);
  DeviceArray<uint8_t> dtext(text);
  DeviceArray<uint8_t> dtable(table);
  DeviceArray<int> out(kCount);
  recognise<<<(kCount + 255) / 256, 256>>>(dtext.data(), dtable.data(), out.data());
  Checks checks;
  checks.equal("recognise", out.to_host(), want);
  return checks.exit_code();
}
