// One level of a breadth-first search from node 0. Threads race to claim a neighbour with plain stores: they agree on
// its depth, but which of them becomes its parent depends on timing.
constexpr int kEdgesPerNode = 8;

extern "C" __global__ void bfs_level(int nodes, int level, const int* edges, int* depth, int* parent) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node == 0 && level == 0) depth[0] = 0;
  if (node >= nodes || depth[node] != level) return;
  for (int edge = 0; edge < kEdgesPerNode; ++edge) {
    const int neighbour = edges[node * kEdgesPerNode + edge];
    if (depth[neighbour] < 0) {
      depth[neighbour] = level + 1;
      parent[neighbour] = node;
    }
  }
}
