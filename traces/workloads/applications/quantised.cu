// Inference: a matrix of 4-bit weights times a vector, and an 8-bit matrix product with dp4a.
#include "../common.cuh"

constexpr int kColumns = 4096, kRows = 4096, kSize = 512, kDepth = 128, kTile = 16;

__global__ void gemv_int4(const uint32_t* weights, const float* scales, const float4* x, float* y) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int word = threadIdx.x; word < kColumns / 8; word += 32) {
    const uint32_t packed = weights[row * (kColumns / 8) + word];
    const float4 low = x[2 * word], high = x[2 * word + 1];
    const float inputs[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    float part = 0;
    for (int k = 0; k < 8; ++k) part += (static_cast<int>(packed >> 4 * k & 15) - 8) * inputs[k];
    sum += part * scales[row * (kColumns / 128) + word / 16];
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x == 0) y[row] = sum;
}

// Both operands hold four bytes of depth to a word.
__global__ void gemm_dp4a(const int* a, const int* b, int* c) {
  __shared__ int tile_a[kTile][kTile], tile_b[kTile][kTile + 1];
  const int x = threadIdx.x, y = threadIdx.y;
  int sum = 0;
  for (int k0 = 0; k0 < kDepth; k0 += kTile) {
    tile_a[y][x] = a[(blockIdx.y * kTile + y) * kDepth + k0 + x];
    tile_b[y][x] = b[(blockIdx.x * kTile + y) * kDepth + k0 + x];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum = __dp4a(tile_a[y][k], tile_b[x][k], sum);
    __syncthreads();
  }
  c[(blockIdx.y * kTile + y) * kSize + blockIdx.x * kTile + x] = sum;
}

int main() {
  const auto weights = random_ints<uint32_t>(kRows * kColumns / 8, 1, ~0u);
  const auto scales = random_reals(kRows * kColumns / 128, 2), x = random_reals(kColumns, 3);
  const auto a = random_ints<signed char>(kSize * kDepth * 4, 4, 256),
             b = random_ints<signed char>(kSize * kDepth * 4, 5, 256);
  DeviceArray<uint32_t> dweights(weights);
  DeviceArray<float> dscales(scales), dx(x), dy(kRows);
  DeviceArray<signed char> da(a), db(b);
  DeviceArray<int> dc(kSize * kSize);
  gemv_int4<<<kRows / 4, dim3(32, 4)>>>(dweights.data(), dscales.data(), reinterpret_cast<float4*>(dx.data()),
                                        dy.data());
  gemm_dp4a<<<dim3(kSize / kTile, kSize / kTile), dim3(kTile, kTile)>>>(reinterpret_cast<int*>(da.data()),
                                                                        reinterpret_cast<int*>(db.data()), dc.data());
  std::vector<double> y(kRows);
  for (int i = 0; i < kRows * kColumns; ++i)
    y[i / kColumns] += ((weights[i / 8] >> 4 * (i % 8) & 15) - 8.0) * scales[i / 128] * x[i % kColumns];
  const auto c = dc.to_host();
  std::vector<int> got, want;
  for (int i = 0; i < kSize * kSize; i += 29) {
    int sum = 0;
    for (int k = 0; k < kDepth * 4; ++k) sum += a[i / kSize * kDepth * 4 + k] * b[i % kSize * kDepth * 4 + k];
    got.push_back(c[i]);
    want.push_back(sum);
  }
  Checks checks;
  checks.close("gemv_int4", dy.to_host(), y, 1e-3);
  checks.equal("gemm_dp4a", got, want);
  return checks.exit_code();
}
