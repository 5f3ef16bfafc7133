// Graphs: triangles counted by intersecting sorted neighbour lists, one edge per thread.
#include "../common.cuh"

__host__ __device__ int common_neighbours(int u, int v, const int* starts, const int* targets) {
  int i = starts[u], j = starts[v], count = 0;
  const int i_end = starts[u + 1], j_end = starts[v + 1];
  while (i < i_end && j < j_end) {
    const int a = targets[i], b = targets[j];
    count += a == b, i += a <= b, j += b <= a;
  }
  return count;
}

__global__ void count_triangles(int edges, const int* sources, const int* starts, const int* targets, int* total) {
  const int e = blockIdx.x * blockDim.x + threadIdx.x;
  const int count = __reduce_add_sync(~0u, e < edges ? common_neighbours(sources[e], targets[e], starts, targets) : 0);
  if (threadIdx.x % 32 == 0 && count > 0) atomicAdd(total, count);
}

int main() {
  const int nodes = 17000;
  Random random(1);
  std::vector<int> starts{0}, sources, targets, want(1);
  for (int u = 0; u < nodes; ++u) {
    const int gap = 4 + random.below(40);
    for (int v = u + 1 + random.below(gap); v < std::min(nodes, u + 120); v += 1 + random.below(gap))
      sources.push_back(u), targets.push_back(v);
    starts.push_back(targets.size());
  }
  const int edges = targets.size();
  for (int e = 0; e < edges; ++e) want[0] += common_neighbours(sources[e], targets[e], starts.data(), targets.data());
  DeviceArray<int> dsources(sources), dstarts(starts), dtargets(targets), total(1);
  count_triangles<<<(edges + 255) / 256, 256>>>(edges, dsources.data(), dstarts.data(), dtargets.data(), total.data());
  Checks checks;
  checks.equal("count_triangles", total.to_host(), want);
  return checks.exit_code();
}
