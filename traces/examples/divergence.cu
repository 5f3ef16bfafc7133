// Counts the Collatz steps from each number down to 1. The lanes of a warp take different branches, and leave the
// loop at different times.
extern "C" __global__ void collatz(int n, unsigned* steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned count = 0;
  for (unsigned value = i + 1; value != 1; ++count) {
    if (value % 2 == 1) {
      value = 3 * value + 1;
      continue;
    }
    while (value % 4 == 0) {
      value /= 2;
      ++count;
    }
    value /= 2;
  }
  steps[i] = count;
}
