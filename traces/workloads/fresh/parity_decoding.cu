// Mobile networks: layered min-sum decoding of a quasi-cyclic LDPC code, a block to each word, until its checks hold.
#include "../common.cuh"

constexpr int kLift = 128, kColumns = 24, kLayers = 12, kDegree = 6, kBits = kColumns * kLift, kRounds = 6;

struct Code {
  uint8_t column[kLayers][kDegree], shift[kLayers][kDegree];
};
__constant__ Code device_code;

// Updates the bits of one check, which no other check of its layer touches. Returns whether it was unsatisfied.
__host__ __device__ bool update(const Code& code, int layer, int row, short* beliefs, int8_t* messages) {
  int at[kDegree], rest[kDegree], least = 127, second = 127, signs = 0, parity = 0;
  for (int e = 0; e < kDegree; ++e) {
    at[e] = code.column[layer][e] * kLift + (row + code.shift[layer][e]) % kLift;
    rest[e] = beliefs[at[e]] - messages[(layer * kDegree + e) * kLift + row];
    second = min(second, max(least, abs(rest[e]))), least = min(least, abs(rest[e]));
    signs ^= rest[e], parity ^= beliefs[at[e]];
  }
  for (int e = 0; e < kDegree; ++e) {
    const int size = (abs(rest[e]) == least ? second : least) * 3 / 4, message = (signs ^ rest[e]) < 0 ? -size : size;
    messages[(layer * kDegree + e) * kLift + row] = message;
    beliefs[at[e]] = rest[e] + message;
  }
  return parity < 0;
}

__global__ void decode(const int8_t* __restrict__ received, short* __restrict__ out) {
  __shared__ short beliefs[kBits];
  __shared__ int8_t messages[kLayers * kDegree * kLift];
  for (int i = threadIdx.x; i < kBits; i += kLift) beliefs[i] = received[blockIdx.x * kBits + i];
  for (int e = 0; e < kLayers * kDegree; ++e) messages[e * kLift + threadIdx.x] = 0;
  for (int round = 0; round < kRounds; ++round) {
    bool wrong = false;
    for (int layer = 0; layer < kLayers; ++layer) {
      __syncthreads();
      wrong |= update(device_code, layer, threadIdx.x, beliefs, messages);
    }
    if (!__syncthreads_or(wrong)) break;
  }
  for (int i = threadIdx.x; i < kBits; i += kLift) out[blockIdx.x * kBits + i] = beliefs[i];
}

int main() {
  const int words = 500;
  Random random(1);
  Code code;
  for (int l = 0; l < kLayers; ++l)
    for (int e = 0; e < kDegree; ++e)
      code.column[l][e] = e * 4 + (l + l / 4 * e) % 4, code.shift[l][e] = random.below(kLift);
  std::vector<int8_t> received(words * kBits);  // the word of zeros, through channels of four qualities
  for (int i = 0; i < words * kBits; ++i)
    received[i] = 16 + (9 + i / kBits % 4) * (random.uniform(-1, 1) + random.uniform(-1, 1) + random.uniform(-1, 1));
  std::vector<short> want(received.begin(), received.end());
  for (int word = 0; word < words; ++word) {
    int8_t messages[kLayers * kDegree * kLift] = {};
    for (int round = 0, wrong = 1; round < kRounds && wrong; ++round) {
      wrong = 0;
      for (int i = 0; i < kLayers * kLift; ++i)
        wrong |= update(code, i / kLift, i % kLift, &want[word * kBits], messages);
    }
  }
  CUDA_CHECK(cudaMemcpyToSymbol(device_code, &code, sizeof code));
  DeviceArray<int8_t> dreceived(received);
  DeviceArray<short> out(want.size());
  decode<<<words, kLift>>>(dreceived.data(), out.data());
  Checks checks;
  checks.equal("beliefs", out.to_host(), want);
  checks.that("corrected", *std::min_element(want.begin(), want.begin() + kBits) >= 0);
  return checks.exit_code();
}
