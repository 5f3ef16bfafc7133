// A kernel whose launch count, grid and loop length come from the command line, over a table of fixed size.
#include <cstdlib>

constexpr unsigned kWords = 1 << 20;

__global__ void sum_table(const float* table, int trips, float* out) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int trip = 0; trip < trips; ++trip) sum = sum * 0.5f + table[(thread + trip * 4096) % kWords];
  if (sum != 0) *out = sum;
}

int main(int argc, char** argv) {
  float* table = nullptr;
  if (argc != 4 || cudaMalloc(&table, (kWords + 1) * sizeof(float)) != cudaSuccess) return 2;
  cudaMemset(table, 0, kWords * sizeof(float));
  for (int launch = 0; launch < std::atoi(argv[1]); ++launch) {
    sum_table<<<std::atoi(argv[2]), 64>>>(table, std::atoi(argv[3]), table + kWords);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
