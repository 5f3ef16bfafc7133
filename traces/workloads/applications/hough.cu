// Vision: edge points vote for the lines that pass through them.
#include "../common.cuh"

constexpr int kAngles = 90, kDistances = 1024, kPoints = 16384;

__constant__ int2 normals[kAngles];  // in 1/1024

__host__ __device__ int bin_of(int2 point, int angle, int2 normal) {
  return angle * kDistances + kDistances / 2 + ((point.x * normal.x + point.y * normal.y) >> 10);
}

__global__ void vote(const int2* points, int* votes) {
  const int2 point = points[blockIdx.x * blockDim.x + threadIdx.x];
  for (int angle = 0; angle < kAngles; ++angle) atomicAdd(&votes[bin_of(point, angle, normals[angle])], 1);
}

int main() {
  Random random(1);
  std::vector<int2> points(kPoints), ways(kAngles);
  for (int2& point : points)
    point = {static_cast<int>(random.below(640)) - 320, static_cast<int>(random.below(480)) - 240};
  for (int a = 0; a < kAngles; ++a)
    ways[a] = {static_cast<int>(1024 * std::cos(a * 0.0349)), static_cast<int>(1024 * std::sin(a * 0.0349))};
  std::vector<int> want(kAngles * kDistances);
  for (const int2 point : points)
    for (int a = 0; a < kAngles; ++a) ++want[bin_of(point, a, ways[a])];
  CUDA_CHECK(cudaMemcpyToSymbol(normals, ways.data(), sizeof normals));
  DeviceArray<int2> dpoints(points);
  DeviceArray<int> votes(want.size());
  vote<<<kPoints / 128, 128>>>(dpoints.data(), votes.data());
  Checks checks;
  checks.equal("vote", votes.to_host(), want);
  return checks.exit_code();
}
