// Optimisation: the best exchange of two edges of a travelling salesman's tour.
#include "../common.cuh"

__host__ __device__ int leg(int2 a, int2 b) {
  return int(sqrtf(float((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y))));
}

__host__ __device__ int gain(const int2* cities, int i, int j) {
  return leg(cities[i], cities[i + 1]) + leg(cities[j], cities[j + 1]) - leg(cities[i], cities[j]) -
         leg(cities[i + 1], cities[j + 1]);
}

__global__ void best_exchange(const int2* cities, int n, int* best) {
  int most = 0;
  for (int j = blockIdx.x + 2 + threadIdx.x; j < n - 1; j += blockDim.x) most = max(most, gain(cities, blockIdx.x, j));
  for (int offset = 16; offset > 0; offset /= 2) most = max(most, __shfl_down_sync(~0u, most, offset));
  if (threadIdx.x % 32 == 0) atomicMax(best, most);
}

int main() {
  const int n = 2000;
  Random random(1);
  std::vector<int2> cities(n);
  for (int2& city : cities) city = {int(random.below(2000)), int(random.below(2000))};
  std::vector<int> want(1);
  for (int i = 0; i < n; ++i) {
    for (int j = i + 2; j < n - 1; ++j) want[0] = std::max(want[0], gain(cities.data(), i, j));
  }
  DeviceArray<int2> dcities(cities);
  DeviceArray<int> best(1);
  best_exchange<<<n - 3, 128>>>(dcities.data(), n, best.data());
  Checks checks;
  checks.equal("best_exchange", best.to_host(), want);
  return checks.exit_code();
}
