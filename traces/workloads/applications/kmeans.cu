// Clustering: one k-means step, as a nearest-centre search and a sum of each cluster's points.
#include "../common.cuh"

constexpr int kDims = 16, kClusters = 24;

__host__ __device__ int nearest(int n, int i, const float* points, const float* centres) {
  float point[kDims], best = 1e30f;
  for (int d = 0; d < kDims; ++d) point[d] = points[d * n + i];
  int label = 0;
  for (int c = 0; c < kClusters; ++c) {
    float distance = 0;
    for (int d = 0; d < kDims; ++d) {
      const float gap = point[d] - centres[c * kDims + d];
      distance = fmaf(gap, gap, distance);
    }
    if (distance < best) best = distance, label = c;
  }
  return label;
}

__global__ void assign(int n, const float* points, const float* centres, int* labels) {
  __shared__ float staged[kClusters * kDims];
  for (int i = threadIdx.x; i < kClusters * kDims; i += blockDim.x) staged[i] = centres[i];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) labels[i] = nearest(n, i, points, staged);
}

__global__ void accumulate(int n, const float* points, const int* labels, float* sums) {
  __shared__ float partial[kClusters * kDims];
  for (int i = threadIdx.x; i < kClusters * kDims; i += blockDim.x) partial[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const int label = labels[i];
    for (int d = 0; d < kDims; ++d) atomicAdd(&partial[d * kClusters + label], points[d * n + i]);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kClusters * kDims; i += blockDim.x) atomicAdd(&sums[i], partial[i]);
}

int main() {
  const int n = 160000;
  const auto points = random_reals(n * kDims, 1), centres = random_reals(kClusters * kDims, 2);
  std::vector<int> labels(n);
  std::vector<double> sums(kClusters * kDims);
  for (int i = 0; i < n; ++i) {
    labels[i] = nearest(n, i, points.data(), centres.data());
    for (int d = 0; d < kDims; ++d) sums[d * kClusters + labels[i]] += points[d * n + i];
  }
  DeviceArray<float> dpoints(points), dcentres(centres), dsums(sums.size());
  DeviceArray<int> dlabels(n);
  assign<<<n / 256, 256>>>(n, dpoints.data(), dcentres.data(), dlabels.data());
  accumulate<<<264, 256>>>(n, dpoints.data(), dlabels.data(), dsums.data());
  Checks checks;
  checks.equal("assign", dlabels.to_host(), labels);
  checks.close("accumulate", dsums.to_host(), sums, 1e-2);
  return checks.exit_code();
}
