// y = a * x + y: two loads and a store for each multiply-add, so DRAM bandwidth sets the pace.
extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
