// C = A * B for n x n matrices, through tiles in shared memory. A block has 16 x 16 threads, and each thread makes
// kEach x kEach elements of C.
constexpr int kThreads = 16;

template <int kEach>
__global__ void matmul(int n, const float* a, const float* b, float* c) {
  constexpr int kTile = kThreads * kEach;
  __shared__ float a_tile[kTile][kThreads], b_tile[kThreads][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  float sum[kEach][kEach] = {};
  for (int start = 0; start < n; start += kThreads) {
    for (int i = 0; i < kTile; i += kThreads) {
      a_tile[ty + i][tx] = a[(top + ty + i) * n + start + tx];
      b_tile[ty][tx + i] = b[(start + ty) * n + left + tx + i];
    }
    __syncthreads();
    for (int k = 0; k < kThreads; ++k) {
      for (int i = 0; i < kEach; ++i) {
        for (int j = 0; j < kEach; ++j) sum[i][j] += a_tile[ty + i * kThreads][k] * b_tile[k][tx + j * kThreads];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kEach; ++i) {
    for (int j = 0; j < kEach; ++j) c[(top + ty + i * kThreads) * n + left + tx + j * kThreads] = sum[i][j];
  }
}

template __global__ void matmul<1>(int, const float*, const float*, float*);
template __global__ void matmul<4>(int, const float*, const float*, float*);
