// Backtracking: the ten-queens problem, a thread to each placing of the first five.
#include "../common.cuh"

constexpr int kSize = 10, kPlaced = 5, kStarts = 100000;

__host__ __device__ int solutions_from(int start) {
  uint32_t columns[kSize], left[kSize], right[kSize], open[kSize];
  const uint32_t all = (1u << kSize) - 1;
  uint32_t c = 0, l = 0, r = 0;
  for (int row = 0; row < kPlaced; ++row, start /= kSize) {
    const uint32_t queen = 1u << start % kSize;
    if ((c | l | r) & queen) return 0;
    c |= queen, l = (l | queen) << 1, r = (r | queen) >> 1;
  }
  int found = 0, depth = 0;
  columns[0] = c, left[0] = l, right[0] = r, open[0] = all & ~(c | l | r);
  while (depth >= 0) {
    if (open[depth] == 0) {
      --depth;
      continue;
    }
    const uint32_t queen = open[depth] & -open[depth];
    open[depth] ^= queen;
    c = columns[depth] | queen, l = (left[depth] | queen) << 1, r = (right[depth] | queen) >> 1;
    if (c == all) {
      ++found;
      continue;
    }
    ++depth;
    columns[depth] = c, left[depth] = l, right[depth] = r, open[depth] = all & ~(c | l | r);
  }
  return found;
}

__global__ void count_solutions(int* total) {
  const int start = blockIdx.x * blockDim.x + threadIdx.x;
  const int found = start < kStarts ? solutions_from(start) : 0;
  if (found != 0) atomicAdd(total, found);
}

int main() {
  DeviceArray<int> total(1);
  count_solutions<<<(kStarts + 127) / 128, 128>>>(total.data());
  Checks checks;
  checks.that("count_solutions", total.to_host()[0] == 724);
  return checks.exit_code();
}
