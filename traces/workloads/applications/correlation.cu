// Statistics: standardised columns, and the correlation of every pair of them.
#include "../common.cuh"

constexpr int kRows = 256, kColumns = 320;

__host__ __device__ void standardise_column(float* data, int column) {
  float mean = 0, squares = 0;
  for (int row = 0; row < kRows; ++row) mean += data[column * kRows + row] / kRows;
  for (int row = 0; row < kRows; ++row)
    squares += (data[column * kRows + row] - mean) * (data[column * kRows + row] - mean);
  for (int row = 0; row < kRows; ++row)
    data[column * kRows + row] = (data[column * kRows + row] - mean) / sqrtf(squares);
}

__device__ float block_sum(float value, float* scratch) {
  __syncthreads();
  scratch[threadIdx.x] = value;
  for (int half = kRows / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) scratch[threadIdx.x] += scratch[threadIdx.x + half];
  }
  __syncthreads();
  return scratch[0];
}

__global__ void standardise(float* data) {
  __shared__ float scratch[kRows];
  float& value = data[blockIdx.x * kRows + threadIdx.x];
  const float centred = value - block_sum(value, scratch) / kRows;
  value = centred * rsqrtf(block_sum(centred * centred, scratch));
}

__global__ void correlate(const float* data, float* out) {
  __shared__ float left[16][33], right[16][33];
  if (blockIdx.x > blockIdx.y) return;
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int first = 0; first < kRows; first += 32) {
    for (int k = x; k < 32; k += 16) {
      left[y][k] = data[(blockIdx.y * 16 + y) * kRows + first + k];
      right[y][k] = data[(blockIdx.x * 16 + y) * kRows + first + k];
    }
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += left[y][k] * right[x][k];
    __syncthreads();
  }
  const int i = blockIdx.y * 16 + y, j = blockIdx.x * 16 + x;
  out[i * kColumns + j] = out[j * kColumns + i] = sum;
}

int main() {
  auto data = random_reals(kRows * kColumns, 1);
  DeviceArray<float> ddata(data), out(kColumns * kColumns);
  standardise<<<kColumns, kRows>>>(ddata.data());
  correlate<<<dim3(kColumns / 16, kColumns / 16), dim3(16, 16)>>>(ddata.data(), out.data());
  for (int column = 0; column < kColumns; ++column) standardise_column(data.data(), column);
  std::vector<float> want(kColumns * kColumns);
  for (int i = 0; i < kColumns * kColumns; ++i)
    for (int row = 0; row < kRows; ++row)
      want[i] += data[i / kColumns * kRows + row] * data[i % kColumns * kRows + row];
  Checks checks;
  checks.close("correlate", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
