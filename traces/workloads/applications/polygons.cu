// Geography: which points lie inside a polygon, by counting crossings.
#include "../common.cuh"

constexpr int kCount = 100000;

__host__ __device__ int is_inside(const int* points, const int* corners, int sides, int i) {
  const int x = points[2 * i], y = points[2 * i + 1];
  int inside = 0;
  for (int a = 0, b = sides - 1; a < sides; b = a++) {
    const int ax = corners[2 * a], ay = corners[2 * a + 1], bx = corners[2 * b], by = corners[2 * b + 1];
    if ((ay > y) != (by > y) && ((x - ax) * (by - ay) < (bx - ax) * (y - ay)) == (by > ay)) inside ^= 1;
  }
  return inside;
}

__global__ void classify(const int* points, const int* corners, int sides, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = is_inside(points, corners, sides, i);
}

int main() {
  const auto points = random_ints(2 * kCount, 1, 10000);
  const auto corners = random_ints(128, 2, 10000);
  const int sides = 64;
  std::vector<int> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = is_inside(points.data(), corners.data(), sides, i);
  DeviceArray<int> dpoints(points);
  DeviceArray<int> dcorners(corners);
  DeviceArray<int> out(kCount);
  classify<<<(kCount + 255) / 256, 256>>>(dpoints.data(), dcorners.data(), sides, out.data());
  Checks checks;
  checks.equal("classify", out.to_host(), want);
  return checks.exit_code();
}
