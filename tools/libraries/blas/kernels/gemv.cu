// Products with one column, or a few. Each element of A is used once, so all that counts is to read it at full speed.
#include "tools/libraries/blas/kernels/epilogue.cuh"

namespace warpsim::blas {

template <typename Value>
__device__ Value warp_sum(Value value) {
  if constexpr (kIsComplex<Value>) {
    return {warp_sum(value.real), warp_sum(value.imaginary)};
  } else {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
    return value;
  }
}

// Sums a[k] * b[k] for k = first, first + jump, and so on.
template <typename Value, typename Stored>
__device__ Value strided_sum(const Product& product, const Stored* a, const Stored* b, int first, int jump) {
  constexpr int kUnroll = sizeof(Stored) > 4 ? 4 : 16;
  __builtin_assume(__isGlobal(a));
  __builtin_assume(__isGlobal(b));
  Value sum{};
#pragma unroll kUnroll
  for (int k = first; k < product.k; k += jump) {
    sum = sum + conjugate_if<Value>(product.a.conjugate, a[k * product.a.column_step]) *
                    conjugate_if<Value>(product.b.conjugate, b[k * product.b.column_step]);
  }
  return sum;
}

// The same for a whole warp, 16 bytes a lane at a time where the addresses allow it.
template <typename Value, typename Stored>
__device__ Value row_sum(const Product& product, const Stored* a, const Stored* b, int lane) {
  constexpr int kCount = 16 / sizeof(Stored);
  const auto addresses = reinterpret_cast<std::uintptr_t>(a) | reinterpret_cast<std::uintptr_t>(b);
  const int packs = !kIsComplex<Value> && product.b.column_step == 1 && addresses % 16 == 0 ? product.k / kCount : 0;
  Value sum{};
#pragma unroll 4
  for (int pack = lane; pack < packs; pack += 32) {
    const uint4 words[2]{__ldg(reinterpret_cast<const uint4*>(a) + pack),
                         __ldg(reinterpret_cast<const uint4*>(b) + pack)};
    Stored items[2][kCount];
    memcpy(items, words, sizeof words);
    for (int i = 0; i < kCount; ++i) sum = sum + Value(items[0][i]) * Value(items[1][i]);
  }
  return warp_sum(sum + strided_sum<Value>(product, a, b, packs * kCount + lane, 32));
}

// Where A's rows are contiguous, a warp takes one row. Otherwise a lane takes one, and the warps share its length.
template <typename Value, typename Stored = Value>
__device__ void gemv(const Product& product) {
  __shared__ Value parts[kGemvWarps][32];
  const bool along_k = product.a.column_step == 1;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const Tile tile(product, along_k ? kGemvWarps : 32, 1);
  const int row = tile.row + (along_k ? warp : lane);
  const auto* const a = static_cast<const Stored*>(View<Value>(product.a, tile.batch).data) + row * product.a.row_step;
  const auto* const b =
      static_cast<const Stored*>(View<Value>(product.b, tile.batch).data) + tile.column * product.b.row_step;
  Value sum[1]{};
  if (along_k) {
    if (row < product.m) sum[0] = row_sum<Value>(product, a, b, lane);
  } else {
    if (row < product.m) parts[warp][lane] = strided_sum<Value>(product, a, b, warp, kGemvWarps);
    __syncthreads();
    for (int part = 0; part < kGemvWarps && warp == 0 && row < product.m; ++part) sum[0] = sum[0] + parts[part][lane];
  }
  if (row < product.m && (along_k ? lane : warp) == 0)
    Epilogue<Value>(product, tile.batch).finish(row, tile.column, sum);
}

#define GEMV(name, ...)                                                      \
  extern "C" __global__ void __launch_bounds__(kGemvThreads, 2)              \
      stand_in_cublas_gemv_##name(const __grid_constant__ Product product) { \
    gemv<__VA_ARGS__>(product);                                              \
  }

GEMV(f32, float)
GEMV(f64, double)
GEMV(c32, Complex<float>)
GEMV(c64, Complex<double>)
GEMV(f16, float, Half)
GEMV(bf16, float, BFloat)

}  // namespace warpsim::blas
