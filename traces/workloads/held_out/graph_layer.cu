// Graph learning: each node averages its neighbours' features, which then pass through a dense layer.
#include "../common.cuh"

constexpr int kFeatures = 64;

__global__ void aggregate(const int* starts, const int* neighbours, const float* features, float* out) {
  const int node = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = features[node * kFeatures + threadIdx.x];
  for (int e = starts[node]; e < starts[node + 1]; ++e) sum += features[neighbours[e] * kFeatures + threadIdx.x];
  out[node * kFeatures + threadIdx.x] = sum / (starts[node + 1] - starts[node] + 1);
}

__global__ void transform(const float* __restrict__ in, const float* __restrict__ weights, float* __restrict__ out) {
  __shared__ float rows[4][kFeatures];
  const int i = (blockIdx.x * blockDim.y + threadIdx.y) * kFeatures + threadIdx.x;
  rows[threadIdx.y][threadIdx.x] = in[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < kFeatures; ++k) sum += rows[threadIdx.y][k] * weights[k * kFeatures + threadIdx.x];
  out[i] = fmaxf(sum, 0);
}

int main() {
  const int n = 12000;
  std::vector<int> starts{0};
  for (const int degree : random_ints(n, 1, 20)) starts.push_back(starts.back() + degree);
  const auto neighbours = random_ints(starts.back(), 2, n);
  const auto features = random_reals(n * kFeatures, 3), weights = random_reals(kFeatures * kFeatures, 4);
  std::vector<float> want(features.size());
  for (int i = 0; i < n * kFeatures; ++i) {
    const int node = i / kFeatures, k = i % kFeatures;
    float sum = features[i];
    for (int e = starts[node]; e < starts[node + 1]; ++e) sum += features[neighbours[e] * kFeatures + k];
    sum /= starts[node + 1] - starts[node] + 1;
    for (int f = 0; f < kFeatures; ++f) want[node * kFeatures + f] += sum * weights[k * kFeatures + f];
  }
  for (float& value : want) value = std::max(value, 0.0f);
  DeviceArray<int> dstarts(starts), dneighbours(neighbours);
  DeviceArray<float> dfeatures(features), dweights(weights), mixed(want.size()), out(want.size());
  aggregate<<<n / 4, dim3(kFeatures, 4)>>>(dstarts.data(), dneighbours.data(), dfeatures.data(), mixed.data());
  transform<<<n / 4, dim3(kFeatures, 4)>>>(mixed.data(), dweights.data(), out.data());
  Checks checks;
  checks.close("layer", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
