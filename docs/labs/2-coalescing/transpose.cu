// Two ways to transpose an n x n matrix. A block of 32 x 8 threads moves one tile of 32 x 32.
constexpr int kTile = 32, kRows = 8;

extern "C" __global__ void direct(int n, const float* in, float* out) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  float value[kTile / kRows];
  for (int r = 0; r < kTile; r += kRows) value[r / kRows] = in[(y + r) * n + x];
  for (int r = 0; r < kTile; r += kRows) out[x * n + y + r] = value[r / kRows];
}

// The rows of the tile in shared memory are `pitch` floats apart: from 32 to 40.
extern "C" __global__ void tiled(int n, const float* in, float* out, int pitch) {
  __shared__ float tile[kTile * 40];
  const int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int r = 0; r < kTile; r += kRows) tile[(ty + r) * pitch + tx] = in[(top + ty + r) * n + left + tx];
  __syncthreads();
  float value[kTile / kRows];
  for (int r = 0; r < kTile; r += kRows) value[r / kRows] = tile[tx * pitch + ty + r];
  for (int r = 0; r < kTile; r += kRows) out[(left + ty + r) * n + top + tx] = value[r / kRows];
}
