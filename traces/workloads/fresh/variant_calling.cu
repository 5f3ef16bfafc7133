// Genomics: the likelihood of each read given a haplotype, by a pair hidden Markov model, a warp to a read.
#include "../common.cuh"

constexpr int kRows = 3, kRead = 32 * kRows, kLongest = 224;
constexpr float kOpen = 1e-4f, kExtend = 0.1f, kStart = 1e30f;

struct Cell {
  float match, insertion, deletion;
};

__host__ __device__ Cell advance(Cell diagonal, Cell above, Cell left, float prior) {
  return {prior * (diagonal.match * (1 - 2 * kOpen) + (diagonal.insertion + diagonal.deletion) * (1 - kExtend)),
          above.match * kOpen + above.insertion * kExtend, left.match * kOpen + left.deletion * kExtend};
}

// A read is pairs of a base and its quality. Each lane owns three of its rows, one column behind the lane before.
__global__ void likelihoods(const uchar2* __restrict__ reads, const uint8_t* __restrict__ haplotypes,
                            const int* __restrict__ lengths, float* __restrict__ out) {
  const int pair = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x, length = lengths[pair];
  int base[kRows];
  float error[kRows], sum = 0;
  for (int r = 0; r < kRows; ++r) {
    const uchar2 read = reads[pair * kRead + lane * kRows + r];
    base[r] = read.x, error[r] = exp10f(-0.1f * read.y);
  }
  const Cell top{0, 0, kStart / length};
  Cell cells[kRows] = {}, corner = lane == 0 ? top : Cell{};
  for (int step = 0; step < length + 31; ++step) {
    const Cell last = cells[kRows - 1];
    Cell above{__shfl_up_sync(~0u, last.match, 1), __shfl_up_sync(~0u, last.insertion, 1),
               __shfl_up_sync(~0u, last.deletion, 1)};
    if (lane == 0) above = top;
    if (step < lane || step - lane >= length) continue;
    const int letter = haplotypes[pair * kLongest + step - lane];
    Cell diagonal = corner;
    corner = above;
    for (int r = 0; r < kRows; ++r) {
      const Cell left = cells[r];
      above = cells[r] = advance(diagonal, above, left, letter == base[r] ? 1 - error[r] : error[r] * (1 / 3.0f));
      diagonal = left;
    }
    sum += above.match + above.insertion;
  }
  if (lane == 31) out[pair] = log10f(sum) - 30;
}

int main() {
  const int n = 1600;
  Random random(1);
  const auto haplotypes = random_ints<uint8_t>(n * kLongest, 2, 4);
  std::vector<uchar2> reads;
  std::vector<int> lengths;
  for (int pair = 0; pair < n; ++pair) {
    lengths.push_back(128 + random.below(kLongest - 127));
    for (int i = 0, from = pair * kLongest + random.below(lengths[pair] - kRead); i < kRead; ++i)
      reads.push_back({uint8_t(haplotypes[from + i] ^ (random.below(80) == 0)), uint8_t(15 + random.below(25))});
  }
  DeviceArray<uchar2> dreads(reads);
  DeviceArray<uint8_t> dhaplotypes(haplotypes);
  DeviceArray<int> dlengths(lengths);
  DeviceArray<float> out(n);
  likelihoods<<<n / 4, dim3(32, 4)>>>(dreads.data(), dhaplotypes.data(), dlengths.data(), out.data());
  const auto all = out.to_host();
  std::vector<double> got, want;
  for (int pair = 0; pair < n; pair += 7) {
    std::vector<Cell> above(lengths[pair] + 1, {0, 0, kStart / lengths[pair]}), row(above.size());
    for (int i = 0; i < kRead; ++i, above = row) {
      const uchar2 read = reads[pair * kRead + i];
      const float error = std::pow(10.0, -0.1 * read.y);
      for (int j = 0; j < lengths[pair]; ++j)
        row[j + 1] =
            advance(above[j], above[j + 1], row[j], haplotypes[pair * kLongest + j] == read.x ? 1 - error : error / 3);
    }
    double sum = 0;
    for (const Cell& cell : row) sum += cell.match + cell.insertion;
    got.push_back(all[pair]), want.push_back(std::log10(sum) - 30);
  }
  Checks checks;
  checks.close("likelihoods", got, want, 1e-4);
  return checks.exit_code();
}
