// Adds values into a few bins with atomics. Floating-point sums depend on their order, so the last bits of each bin
// depend on timing.
extern "C" __global__ void bin_sums(int n, const float* values, int bins, float* sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&sums[i % bins], values[i]);
}
