// Graphs: a PageRank step over skewed degrees, pushed with atomics and pulled by groups of eight lanes.
#include "../common.cuh"

__global__ void push(int n, const int* starts, const int* edges, const float* ranks, float* next) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= n) return;
  const int first = starts[node], last = starts[node + 1];
  const float share = 0.85f * ranks[node] / (last - first);
  for (int e = first; e < last; ++e) atomicAdd(&next[edges[e]], share);
}

__global__ void pull(const int* starts, const int* edges, const float* ranks, float* next) {
  const int node = (blockIdx.x * blockDim.x + threadIdx.x) / 8, lane = threadIdx.x % 8;
  float sum = 0;
  for (int e = starts[node] + lane; e < starts[node + 1]; e += 8) sum += ranks[edges[e]];
  for (int step = 4; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step, 8);
  if (lane == 0) next[node] = 0.15f + 0.85f * sum;
}

int main() {
  const int n = 1 << 17;
  Random random(1);
  std::vector<int> starts{0}, edges;
  for (int node = 0; node < n; ++node) {
    for (int degree = 2 + 200 / (2 + random.below(100)); degree > 0; --degree)
      edges.push_back(random.below(1 + random.below(n)));
    starts.push_back(edges.size());
  }
  const auto ranks = random_reals(n, 2, 0, 1);
  std::vector<double> pushed(n), pulled(n, 0.15);
  for (int node = 0; node < n; ++node)
    for (int e = starts[node]; e < starts[node + 1]; ++e) {
      pushed[edges[e]] += 0.85 * ranks[node] / (starts[node + 1] - starts[node]);
      pulled[node] += 0.85 * ranks[edges[e]];
    }
  DeviceArray<int> dstarts(starts), dedges(edges);
  DeviceArray<float> dranks(ranks), dpushed(n), dpulled(n);
  push<<<n / 128, 128>>>(n, dstarts.data(), dedges.data(), dranks.data(), dpushed.data());
  pull<<<n * 8 / 256, 256>>>(dstarts.data(), dedges.data(), dranks.data(), dpulled.data());
  Checks checks;
  checks.close("push", dpushed.to_host(), pushed, 1e-4);
  checks.close("pull", dpulled.to_host(), pulled, 1e-4);
  return checks.exit_code();
}
