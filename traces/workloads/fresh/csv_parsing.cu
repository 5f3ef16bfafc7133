// Data frames: the lines of comma-separated text are counted and located, and their fields are parsed into columns.
#include <string>

#include "../common.cuh"

constexpr int kThreads = 256, kSpan = 64, kFields = 4;

// A bit for each line break among a thread's bytes.
__device__ uint64_t breaks(const uint4* text) {
  uint64_t mask = 0;
  for (int i = 0; i < kSpan / 16; ++i) {
    const uint4 chunk = text[(blockIdx.x * kThreads + threadIdx.x) * (kSpan / 16) + i];
    const uint32_t words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
    for (int w = 0; w < 4; ++w)
      mask |= uint64_t((__vcmpeq4(words[w], 0x0a0a0a0a) & 0x08040201) * 0x01010101 >> 24) << (i * 16 + w * 4);
  }
  return mask;
}

__global__ void count_lines(const uint4* __restrict__ text, int* counts) {
  const int sum = __reduce_add_sync(~0u, __popcll(breaks(text)));
  if (threadIdx.x % 32 == 0) atomicAdd(&counts[blockIdx.x], sum);
}

__global__ void locate(const uint4* __restrict__ text, const int* __restrict__ counts, int* __restrict__ starts) {
  __shared__ int earlier[kThreads / 32], within[kThreads / 32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  uint64_t mask = breaks(text);
  int before = 0, line = __popcll(mask);
  for (int b = threadIdx.x; b < blockIdx.x; b += kThreads) before += counts[b];
  before = __reduce_add_sync(~0u, before);
  for (int step = 1; step < 32; step *= 2)
    if (const int below = __shfl_up_sync(~0u, line, step); lane >= step) line += below;
  if (lane == 31) earlier[warp] = before, within[warp] = line;
  __syncthreads();
  for (int w = 0; w < kThreads / 32; ++w) line += earlier[w] + (w < warp ? within[w] : 0);
  for (line -= __popcll(mask); mask; mask &= mask - 1)
    starts[++line] = (blockIdx.x * kThreads + threadIdx.x) * kSpan + __ffsll(mask);
}

// The second field is a word, which is hashed. The others are numbers, whose decimal points are dropped.
__global__ void parse(const char* __restrict__ text, const int* __restrict__ starts, int n,
                      long long* __restrict__ columns) {
  const int line = blockIdx.x * blockDim.x + threadIdx.x;
  if (line >= n) return;
  const char* at = text + starts[line];
  for (int field = 0; field < kFields; ++field) {
    const bool negative = *at == '-';
    long long value = 0;
    at += negative;
    for (char c; (c = *at++) != ',' && c != '\n';)
      if (field == 1)
        value = value * 31 + c;
      else if (c != '.')
        value = value * 10 + (c - '0');
    columns[field * n + line] = negative ? -value : value;
  }
}

int main() {
  const int n = 500000;
  Random random(1);
  std::string text;
  std::vector<long long> want(kFields * n);
  for (int line = 0; line < n; ++line) {
    text += std::to_string(want[line] = random.below(100000000)) + ',';
    for (int left = 3 + random.below(9); left > 0; --left)
      text += 'a' + random.below(26), want[n + line] = want[n + line] * 31 + text.back();
    const int cents = 100 + (random.below(10000000) >> random.below(12));
    text += ',' + std::to_string(want[2 * n + line] = random.below(8) ? cents : -cents);
    text.insert(text.size() - 2, ".");
    text += ',' + std::to_string(want[3 * n + line] = random.below(200)) + '\n';
  }
  const int blocks = text.size() / (kThreads * kSpan) + 1;
  text.resize(blocks * kThreads * kSpan);
  DeviceArray<char> dtext(std::vector<char>(text.begin(), text.end()));
  DeviceArray<int> counts(blocks), starts(n + 1);
  DeviceArray<long long> columns(want.size());
  count_lines<<<blocks, kThreads>>>((uint4*)dtext.data(), counts.data());
  locate<<<blocks, kThreads>>>((uint4*)dtext.data(), counts.data(), starts.data());
  parse<<<(n + 127) / 128, 128>>>(dtext.data(), starts.data(), n, columns.data());
  Checks checks;
  checks.equal("columns", columns.to_host(), want);
  return checks.exit_code();
}
