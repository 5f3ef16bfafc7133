// Graphics: a height map from octaves of gradient noise.
#include "../common.cuh"

constexpr int kSide = 448;

__host__ __device__ float slope(const int* shuffle, int x, int y, float dx, float dy) {
  const int way = shuffle[(shuffle[x & 255] + y) & 255];
  return (way & 1 ? dx : -dx) + (way & 2 ? 2 * dy : -2 * dy);
}

__host__ __device__ float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }
__host__ __device__ float mix(float a, float b, float t) { return a + t * (b - a); }

__host__ __device__ float height_at(const int* shuffle, float x, float y, int octaves) {
  float height = 0, scale = 1;
  for (int octave = 0; octave < octaves; ++octave, x *= 2, y *= 2, scale /= 2) {
    const int i = static_cast<int>(floorf(x)), j = static_cast<int>(floorf(y));
    const float u = x - i, v = y - j;
    const float near = mix(slope(shuffle, i, j, u, v), slope(shuffle, i + 1, j, u - 1, v), fade(u));
    const float far = mix(slope(shuffle, i, j + 1, u, v - 1), slope(shuffle, i + 1, j + 1, u - 1, v - 1), fade(u));
    height += scale * mix(near, far, fade(v));
  }
  return height;
}

__global__ void raise_land(const int* shuffle, float* heights, int octaves) {
  __shared__ int table[256];
  table[threadIdx.y * 16 + threadIdx.x] = shuffle[threadIdx.y * 16 + threadIdx.x];
  __syncthreads();
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  heights[y * kSide + x] = height_at(table, x / 64.0f, y / 64.0f, octaves);
}

int main() {
  const int octaves = 6;
  const auto shuffle = random_ints(256, 1, 256);
  std::vector<float> want(kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i)
    want[i] = height_at(shuffle.data(), i % kSide / 64.0f, i / kSide / 64.0f, octaves);
  DeviceArray<int> dshuffle(shuffle);
  DeviceArray<float> heights(want.size());
  raise_land<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(dshuffle.data(), heights.data(), octaves);
  Checks checks;
  checks.close("raise_land", heights.to_host(), want, 1e-4);
  return checks.exit_code();
}
