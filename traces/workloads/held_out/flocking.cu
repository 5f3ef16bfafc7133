// Agents: each bird of a flock steers by those in the nine cells of a grid around it.
#include "../common.cuh"

__host__ __device__ float steering(const float4* birds, const int* starts, int side, int i) {
  const float4 own = birds[i];
  float turn = 0;
  int seen = 0;
  for (int y = max(int(own.y) - 1, 0); y <= min(int(own.y) + 1, side - 1); ++y) {
    for (int x = max(int(own.x) - 1, 0); x <= min(int(own.x) + 1, side - 1); ++x) {
      for (int j = starts[y * side + x]; j < starts[y * side + x + 1]; ++j) {
        const float4 other = birds[j];
        const float dx = other.x - own.x, dy = other.y - own.y;
        if (j != i && dx * dx + dy * dy < 1) turn += other.z * own.w - other.w * own.z, ++seen;
      }
    }
  }
  return turn / (seen + 1);
}

__global__ void steer(const float4* birds, const int* starts, int side, int n, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = steering(birds, starts, side, i);
}

int main() {
  const int side = 150;
  Random random(1);
  std::vector<float4> birds;
  std::vector<int> starts{0};
  for (int cell = 0; cell < side * side; ++cell) {
    for (int left = random.below(9); left > 0; --left) {
      birds.push_back({cell % side + random.below(64) / 64.0f, cell / side + random.below(64) / 64.0f,
                       random.uniform(-1, 1), random.uniform(-1, 1)});
    }
    starts.push_back(birds.size());
  }
  const int n = birds.size();
  std::vector<float> want(n);
  for (int i = 0; i < n; ++i) want[i] = steering(birds.data(), starts.data(), side, i);
  DeviceArray<float4> dbirds(birds);
  DeviceArray<int> dstarts(starts);
  DeviceArray<float> out(n);
  steer<<<(n + 127) / 128, 128>>>(dbirds.data(), dstarts.data(), side, n, out.data());
  Checks checks;
  checks.close("steer", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
