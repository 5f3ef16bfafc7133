// Search: each query's eight nearest points, kept sorted in registers while tiles of points stream by.
#include "../common.cuh"

constexpr int kKept = 8, kPoints = 256, kTile = 128;

__host__ __device__ float squared_distance(float4 a, float4 b) {
  return fmaf(a.x - b.x, a.x - b.x, fmaf(a.y - b.y, a.y - b.y, (a.z - b.z) * (a.z - b.z)));
}

__global__ void nearest(int n, const float4* queries, const float4* points, float* distances) {
  __shared__ float4 tile[kTile];
  const int i = blockIdx.x * kTile + threadIdx.x;
  const float4 query = queries[i];
  float best[kKept];
  for (float& distance : best) distance = 1e30f;
  for (int start = 0; start < kPoints; start += kTile) {
    __syncthreads();
    tile[threadIdx.x] = points[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < kTile; ++j) {
      float distance = squared_distance(query, tile[j]);
      if (distance >= best[kKept - 1]) continue;
      for (float& kept : best) {
        const float larger = fmaxf(kept, distance);
        kept = fminf(kept, distance), distance = larger;
      }
    }
  }
  for (int k = 0; k < kKept; ++k) distances[k * n + i] = best[k];
}

int main() {
  const int n = 240 * kTile;
  Random random(1);
  std::vector<float4> queries(n), points(kPoints);
  for (auto* cloud : {&queries, &points})
    for (float4& p : *cloud) p = {random.uniform(0, 1), random.uniform(0, 1), random.uniform(0, 1), 0};
  std::vector<float> want(n * kKept), all(kPoints);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < kPoints; ++j) all[j] = squared_distance(queries[i], points[j]);
    std::partial_sort(all.begin(), all.begin() + kKept, all.end());
    for (int k = 0; k < kKept; ++k) want[k * n + i] = all[k];
  }
  DeviceArray<float4> dqueries(queries), dpoints(points);
  DeviceArray<float> distances(want.size());
  nearest<<<n / kTile, kTile>>>(n, dqueries.data(), dpoints.data(), distances.data());
  Checks checks;
  checks.close("nearest", distances.to_host(), want, 1e-6);
  return checks.exit_code();
}
