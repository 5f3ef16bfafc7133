// Graphs: Floyd-Warshall on many small graphs, and one relaxation of a large one.
#include "../common.cuh"

constexpr int kNodes = 32, kLarge = 1536;

__global__ void all_pairs(int* distances) {
  __shared__ int d[kNodes][kNodes];
  int* mine = distances + blockIdx.x * kNodes * kNodes + threadIdx.y * kNodes + threadIdx.x;
  d[threadIdx.y][threadIdx.x] = *mine;
  for (int k = 0; k < kNodes; ++k) {
    __syncthreads();
    const int through = d[threadIdx.y][k] + d[k][threadIdx.x];
    if (through < d[threadIdx.y][threadIdx.x]) d[threadIdx.y][threadIdx.x] = through;
  }
  *mine = d[threadIdx.y][threadIdx.x];
}

__global__ void relax(int n, int k, int* d) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  const int through = d[i * n + k] + d[k * n + j];
  if (through < d[i * n + j]) d[i * n + j] = through;
}
void relax_on_host(int n, int k, int* d) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) d[i * n + j] = std::min(d[i * n + j], d[i * n + k] + d[k * n + j]);
}

int main() {
  const int graphs = 600, pivot = 77;
  auto small = random_ints(graphs * kNodes * kNodes, 1, 1000), large = random_ints(kLarge * kLarge, 2, 1000);
  DeviceArray<int> dsmall(small), dlarge(large);
  all_pairs<<<graphs, dim3(kNodes, kNodes)>>>(dsmall.data());
  relax<<<dim3(kLarge / 32, kLarge / 8), dim3(32, 8)>>>(kLarge, pivot, dlarge.data());
  for (int g = 0; g < graphs; ++g)
    for (int k = 0; k < kNodes; ++k) relax_on_host(kNodes, k, &small[g * kNodes * kNodes]);
  relax_on_host(kLarge, pivot, large.data());
  Checks checks;
  checks.equal("all_pairs", dsmall.to_host(), small);
  checks.equal("relax", dlarge.to_host(), large);
  return checks.exit_code();
}
