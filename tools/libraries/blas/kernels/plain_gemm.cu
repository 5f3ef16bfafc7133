// Products without tensor cores, for any types, steps and alignment. A block makes a tile of 64 by 64, and each of its
// threads 8 by 4 of that in registers. While it multiplies one slice of A and B, the next is on its way from memory.
#include "tools/libraries/blas/kernels/epilogue.cuh"

namespace warpsim::blas {

struct AnyNarrow {};  // stands for whichever type of 8 or 16 bits a matrix has

template <typename Value>
constexpr int kDepth = sizeof(Value) == 4 ? 16 : 8;  // of a slice
constexpr int kPitch = kPlainTile + 4;

// A thread's share of each slice of A or B. Neighbouring threads read neighbouring addresses, whichever way the matrix
// lies, and shared memory always gets it as [k][row].
template <typename Value, typename Stored>
struct SliceCopier {
  static constexpr int kShare = kPlainTile * kDepth<Value> / kPlainThreads;

  const Matrix& matrix;
  const char* next;
  Index item_bytes, slice_bytes;
  int row, k, row_jump, k_jump, rows_left;
  Value held[kShare];

  __device__ SliceCopier(const Matrix& of, int batch, int first_row, int rows) : matrix(of) {
    const View<Value> view(of, batch);
    const bool along_k = of.column_step == 1;
    row = along_k ? threadIdx.x / kDepth<Value> : threadIdx.x % kPlainTile;
    k = along_k ? threadIdx.x % kDepth<Value> : threadIdx.x / kPlainTile;
    row_jump = along_k ? kPlainThreads / kDepth<Value> : 0;
    k_jump = along_k ? 0 : kPlainThreads / kPlainTile;
    rows_left = rows - first_row;
    const int bytes = bytes_of(of.type);
    next = static_cast<const char*>(view.data) + view.place(first_row + row, k) * bytes;
    item_bytes = view.place(row_jump, k_jump) * bytes;
    slice_bytes = view.place(0, kDepth<Value>) * bytes;
  }

  __device__ Value element(const char* at) const {
    __builtin_assume(__isGlobal(at));
    if constexpr (sizeof(Stored) == sizeof(Value)) {
      return conjugate_if(matrix.conjugate, *reinterpret_cast<const Value*>(at));
    } else if constexpr (!kIsFloat<Value>) {
      return *reinterpret_cast<const Stored*>(at);
    } else {
      if (matrix.type == Type::f16) return *reinterpret_cast<const Half*>(at);
      if (matrix.type == Type::bf16) return *reinterpret_cast<const BFloat*>(at);
      return from_8_bits(*at, matrix.type);
    }
  }

  __device__ void fetch(int k_left) {
    const char* at = next;
    if (rows_left >= kPlainTile && k_left >= kDepth<Value>) {
#pragma unroll
      for (int i = 0; i < kShare; ++i, at += item_bytes) held[i] = element(at);
    } else if (k_left > 0) {
#pragma unroll
      for (int i = 0; i < kShare; ++i, at += item_bytes)
        held[i] = row + i * row_jump < rows_left && k + i * k_jump < k_left ? element(at) : Value{};
    }
    next += slice_bytes;
  }

  __device__ void put(Value* slice) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) slice[(k + i * k_jump) * kPitch + row + i * row_jump] = held[i];
  }
};

template <typename Value>
__device__ void read_four(const Value* from, Value* to) {
  constexpr int kCount = 16 / sizeof(Value);
  for (int first = 0; first < 4; first += kCount) {
    const auto pack = *reinterpret_cast<const Pack<Value, kCount>*>(from + first);
    for (int i = 0; i < kCount; ++i) to[first + i] = pack.items[i];
  }
}

template <typename Value, typename Stored = Value>
__device__ void plain_gemm(const Product& product) {
  constexpr int kSlice = kDepth<Value> * kPitch, kHalf = kPlainTile / 2;
  constexpr int kUnroll = kIsComplex<Value> ? 1 : kDepth<Value>;
  __shared__ alignas(16) Value shared[4 * kSlice];
  const Tile tile(product, kPlainTile, kPlainTile);
  SliceCopier<Value, Stored> a(product.a, tile.batch, tile.row, product.m);
  SliceCopier<Value, Stored> b(product.b, tile.batch, tile.column, product.n);
  // A thread has two groups of four rows, half a tile apart, so that a warp's reads have no bank conflicts.
  // Shared memory serves lanes 1 or 2 apart at once if they read the same, so the former share rows, the latter
  // columns.
  const int row = threadIdx.x / 2 % 8 * 4, column = (threadIdx.x / 16 * 2 + threadIdx.x % 2) * 4;
  Value sums[4][8] = {};

  a.fetch(product.k);
  b.fetch(product.k);
  for (int k_left = product.k, side = 0; k_left > 0; side ^= 1) {
    Value* const slices = shared + side * 2 * kSlice;
    a.put(slices);
    b.put(slices + kSlice);
    __syncthreads();
    k_left -= kDepth<Value>;
    a.fetch(k_left);
    b.fetch(k_left);
#pragma unroll kUnroll
    for (int k = 0; k < kDepth<Value>; ++k) {
      Value from_a[8], from_b[4];
      read_four(slices + k * kPitch + row, from_a);
      read_four(slices + k * kPitch + row + kHalf, from_a + 4);
      read_four(slices + kSlice + k * kPitch + column, from_b);
      for (int j = 0; j < 4; ++j) {
        for (int i = 0; i < 8; ++i) sums[j][i] = sums[j][i] + from_a[i] * from_b[j];
      }
    }
  }

  // The results take the place of the slices, as many columns at a time as fit.
  constexpr int kColumns = 2 * kDepth<Value>;
#pragma unroll 1
  for (int first = 0; first < kPlainTile; first += kColumns) {
    __syncthreads();
    if (column >= first && column < first + kColumns) {
      for (int j = 0; j < 4; ++j) {
        Value* const to = shared + (column - first + j) * (kPlainTile + kTilePadding) + row;
        for (int i = 0; i < 8; ++i) to[i % 4 + i / 4 * kHalf] = sums[j][i];
      }
    }
    __syncthreads();
    Tile part = tile;
    part.column += first;
    store_tile<kPlainTile, kColumns>(product, part, shared, kPlainThreads);
  }
}

#define PLAIN_GEMM(name, ...)                                                \
  extern "C" __global__ void __launch_bounds__(kPlainThreads)                \
      stand_in_cublas_gemm_##name(const __grid_constant__ Product product) { \
    plain_gemm<__VA_ARGS__>(product);                                        \
  }

PLAIN_GEMM(f32, float)
PLAIN_GEMM(f64, double)
PLAIN_GEMM(c32, Complex<float>)
PLAIN_GEMM(c64, Complex<double>)
PLAIN_GEMM(narrow, float, AnyNarrow)
PLAIN_GEMM(i8, int, std::int8_t)

}  // namespace warpsim::blas
