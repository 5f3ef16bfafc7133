// Optimisation: many knapsack problems by dynamic programming, a block to each.
#include "../common.cuh"

constexpr int kCapacity = 512, kItems = 40, kProblems = 300;

__host__ __device__ int with_item(const int* best, int room, int weight, int value) {
  return room >= weight ? max(best[room], best[room - weight] + value) : best[room];
}

__global__ void pack(const int* weights, const int* values, int* answers) {
  __shared__ int best[2][kCapacity];
  for (int room = threadIdx.x; room < kCapacity; room += blockDim.x) best[0][room] = 0;
  for (int item = 0; item < kItems; ++item) {
    const int weight = weights[blockIdx.x * kItems + item], value = values[blockIdx.x * kItems + item];
    __syncthreads();
    for (int room = threadIdx.x; room < kCapacity; room += blockDim.x)
      best[~item & 1][room] = with_item(best[item & 1], room, weight, value);
  }
  __syncthreads();
  if (threadIdx.x == 0) answers[blockIdx.x] = best[kItems & 1][kCapacity - 1];
}

int main() {
  const auto weights = random_ints(kProblems * kItems, 1, 60), values = random_ints(kProblems * kItems, 2, 100);
  std::vector<int> want;
  for (int first = 0; first < kProblems * kItems; first += kItems) {
    std::vector<int> best(kCapacity);
    for (int item = first; item < first + kItems; ++item)
      for (int room = kCapacity - 1; room >= 0; --room)
        best[room] = with_item(best.data(), room, weights[item], values[item]);
    want.push_back(best.back());
  }
  DeviceArray<int> dweights(weights), dvalues(values), answers(kProblems);
  pack<<<kProblems, 128>>>(dweights.data(), dvalues.data(), answers.data());
  Checks checks;
  checks.equal("pack", answers.to_host(), want);
  return checks.exit_code();
}
