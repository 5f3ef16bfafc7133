// Detection: the masks of overlapping boxes from which non-maximum suppression starts.
#include "../common.cuh"

constexpr int kTile = 64;

__host__ __device__ bool overlaps(const float* a, const float* b) {
  const float width = fmaxf(fminf(a[2], b[2]) - fmaxf(a[0], b[0]), 0.0f);
  const float height = fmaxf(fminf(a[3], b[3]) - fmaxf(a[1], b[1]), 0.0f);
  const float both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
  return width * height / (both - width * height) > 0.3f;
}

__global__ void mark(const float* boxes, int n, unsigned long long* masks) {
  __shared__ float tile[kTile * 4];
  const int columns = min(n - blockIdx.x * kTile, kTile), own = blockIdx.y * kTile + threadIdx.x;
  if (threadIdx.x < columns) {
    for (int k = 0; k < 4; ++k) tile[threadIdx.x * 4 + k] = boxes[(blockIdx.x * kTile + threadIdx.x) * 4 + k];
  }
  __syncthreads();
  if (own >= n) return;
  unsigned long long mask = 0;
  for (int i = 0; i < columns; ++i) {
    if (overlaps(boxes + own * 4, tile + i * 4)) mask |= 1ull << i;
  }
  masks[own * gridDim.x + blockIdx.x] = mask;
}

int main() {
  const int n = 1800, tiles = (n + kTile - 1) / kTile;
  auto boxes = random_ints<float>(n * 4, 1, 100);
  for (int i = 0; i < n; ++i) boxes[4 * i + 2] += boxes[4 * i] + 1, boxes[4 * i + 3] += boxes[4 * i + 1] + 1;
  std::vector<unsigned long long> want(n * tiles);
  for (int a = 0; a < n; ++a) {
    for (int b = 0; b < n; ++b)
      want[a * tiles + b / kTile] |= uint64_t{overlaps(&boxes[4 * a], &boxes[4 * b])} << b % kTile;
  }
  DeviceArray<float> dboxes(boxes);
  DeviceArray<unsigned long long> masks(want.size());
  mark<<<dim3(tiles, tiles), kTile>>>(dboxes.data(), n, masks.data());
  Checks checks;
  checks.equal("mark", masks.to_host(), want);
  return checks.exit_code();
}
