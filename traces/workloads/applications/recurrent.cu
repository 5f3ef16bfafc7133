// Sequence models: the gates of an LSTM by a tiled product, and the new state of its cells.
#include "../common.cuh"

constexpr int kTile = 16;

__global__ void project(const float* x, const float* weights, int inputs, int outputs, float* gates) {
  __shared__ float a[kTile][kTile], b[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y, column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < inputs; start += kTile) {
    a[threadIdx.y][threadIdx.x] = start + threadIdx.x < inputs ? x[row * inputs + start + threadIdx.x] : 0;
    b[threadIdx.y][threadIdx.x] = start + threadIdx.y < inputs ? weights[(start + threadIdx.y) * outputs + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a[threadIdx.y][k] * b[k][threadIdx.x];
    __syncthreads();
  }
  gates[row * outputs + column] = sum;
}

__host__ __device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

__global__ void update(const float* gates, int cells, float* memory, float* hidden) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * cells + cell;
  const float* own = gates + blockIdx.y * 4 * cells + cell;
  memory[i] = sigmoid(own[0]) * memory[i] + sigmoid(own[cells]) * tanhf(own[2 * cells]);
  hidden[i] = sigmoid(own[3 * cells]) * tanhf(memory[i]);
}

int main() {
  const int batch = 96, inputs = 200, cells = 256;
  const auto x = random_reals(batch * inputs, 1), weights = random_reals(inputs * 4 * cells, 2, -0.1f, 0.1f);
  std::vector<float> want(batch * cells);
  for (int i = 0; i < batch * cells; ++i) {
    float g[4] = {};
    for (int k = 0; k < 4 * inputs; ++k) g[k % 4] += x[i / cells * inputs + k / 4] * weights[k * cells + i % cells];
    want[i] = sigmoid(g[3]) * std::tanh(sigmoid(g[1]) * std::tanh(g[2]));
  }
  DeviceArray<float> dx(x), dweights(weights), gates(batch * 4 * cells), memory(want.size()), hidden(want.size());
  project<<<dim3(4 * cells / kTile, batch / kTile), dim3(kTile, kTile)>>>(dx.data(), dweights.data(), inputs, 4 * cells,
                                                                          gates.data());
  update<<<dim3(cells / 128, batch), 128>>>(gates.data(), cells, memory.data(), hidden.data());
  Checks checks;
  checks.close("update", hidden.to_host(), want, 1e-4);
  return checks.exit_code();
}
