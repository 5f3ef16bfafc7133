// C = A * B on the tensor cores, with FP16 inputs and FP32 sums. Each warp makes one 16 x 16 tile of C.
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int kTile = 16;

extern "C" __global__ void wmma_gemm(int n, const half* a, const half* b, float* c) {
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * kTile;
  const int column = blockIdx.x * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, half, wmma::row_major> a_tile;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, half, wmma::row_major> b_tile;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  for (int k = 0; k < n; k += kTile) {
    wmma::load_matrix_sync(a_tile, a + row * n + k, n);
    wmma::load_matrix_sync(b_tile, b + k * n + column, n);
    wmma::mma_sync(sum, a_tile, b_tile, sum);
  }
  wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}
