// Dynamic programming: Smith-Waterman scores, one pair of sequences per block, by anti-diagonals.
#include "../common.cuh"

constexpr int kLength = 96, kMatch = 3, kMismatch = -2, kGap = 2;

__global__ void smith_waterman(const char* queries, const char* targets, int* scores) {
  __shared__ int diagonals[3][kLength + 1];
  __shared__ char target[kLength];
  const int row = threadIdx.x;
  const char letter = queries[blockIdx.x * kLength + row];
  target[row] = targets[blockIdx.x * kLength + row];
  for (int d = 0; d < 3; ++d) diagonals[d][row + 1] = diagonals[d][0] = 0;
  int best = 0;
  for (int d = 0; d < 2 * kLength - 1; ++d) {
    __syncthreads();
    const int column = d - row;
    if (column < 0 || column >= kLength) continue;
    const int* last = diagonals[(d + 2) % 3];
    const int paired = diagonals[(d + 1) % 3][row] + (letter == target[column] ? kMatch : kMismatch);
    const int score = max(max(paired, 0), max(last[row], last[row + 1]) - kGap);
    diagonals[d % 3][row + 1] = score;
    best = max(best, score);
  }
  atomicMax(&scores[blockIdx.x], best);
}

int main() {
  const int pairs = 400;
  const auto queries = random_ints<char>(pairs * kLength, 1, 4), targets = random_ints<char>(pairs * kLength, 2, 4);
  std::vector<int> want(pairs);
  for (int p = 0; p < pairs; ++p) {
    int table[kLength + 1][kLength + 1] = {};
    for (int i = 0; i < kLength; ++i)
      for (int j = 0; j < kLength; ++j) {
        const int paired = table[i][j] + (queries[p * kLength + i] == targets[p * kLength + j] ? kMatch : kMismatch);
        table[i + 1][j + 1] = std::max({0, paired, table[i][j + 1] - kGap, table[i + 1][j] - kGap});
        want[p] = std::max(want[p], table[i + 1][j + 1]);
      }
  }
  DeviceArray<char> dqueries(queries), dtargets(targets);
  DeviceArray<int> scores(pairs);
  smith_waterman<<<pairs, kLength>>>(dqueries.data(), dtargets.data(), scores.data());
  Checks checks;
  checks.equal("smith_waterman", scores.to_host(), want);
  return checks.exit_code();
}
