// Parallel algorithms: rounds of pointer jumping along a shuffled linked list.
#include "../common.cuh"

__host__ __device__ int2 jump_from(const int2* links, int node) {
  const int2 own = links[node];
  if (own.x < 0) return own;
  const int2 next = links[own.x];
  return {next.x, own.y + next.y};
}

__global__ void jump(const int2* in, int2* out, int n) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node < n) out[node] = jump_from(in, node);
}

int main() {
  const int n = 900000;
  Random random(1);
  std::vector<int> order(n);
  for (int i = 0; i < n; ++i) order[i] = i, std::swap(order[i], order[random.below(i + 1)]);
  std::vector<int2> links(n);
  for (int i = 0; i < n; ++i) links[order[i]] = {i + 1 < n ? order[i + 1] : -1, 1};
  DeviceArray<int2> a(links), b(n);
  jump<<<(n + 255) / 256, 256>>>(a.data(), b.data(), n);
  jump<<<(n + 255) / 256, 256>>>(b.data(), a.data(), n);
  const auto got = a.to_host();
  bool holds = true;
  for (int i = 0; i + 4 < n; ++i) holds = holds && got[order[i]].x == order[i + 4] && got[order[i]].y == 4;
  Checks checks;
  checks.that("jump", holds);
  return checks.exit_code();
}
