// Graphs: a round of label propagation towards connected components, and the size of each label.
#include "../common.cuh"

__global__ void propagate(const int* starts, const int* neighbours, const int* labels, int n, int* next, int* changed) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= n) return;
  int least = labels[v];
  for (int e = starts[v]; e < starts[v + 1]; ++e) least = min(least, labels[neighbours[e]]);
  next[v] = least;
  if (least != labels[v]) *changed = 1;
}

__global__ void count(const int* labels, int n, int* sizes) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v < n) atomicAdd(&sizes[labels[v]], 1);
}

int main() {
  const int n = 150000;
  std::vector<int> starts{0}, labels(n), want(n);
  for (const int degree : random_ints(n, 1, 14)) starts.push_back(starts.back() + degree);
  const auto neighbours = random_ints(starts.back(), 2, n);
  for (int v = 0; v < n; ++v) {
    int least = labels[v] = v;
    for (int e = starts[v]; e < starts[v + 1]; ++e) least = std::min(least, neighbours[e]);
    ++want[least];
  }
  DeviceArray<int> dstarts(starts), dneighbours(neighbours), dlabels(labels), next(n), changed(1), sizes(n);
  propagate<<<(n + 255) / 256, 256>>>(dstarts.data(), dneighbours.data(), dlabels.data(), n, next.data(),
                                      changed.data());
  count<<<(n + 255) / 256, 256>>>(next.data(), n, sizes.data());
  Checks checks;
  checks.equal("count", sizes.to_host(), want);
  return checks.exit_code();
}
