// Products on the tensor cores of Ampere and later. A block makes a tile of 128 by 128, and each of its 8 warps 32 rows
// by 64 columns of that. Slices of A and B, 64 bytes deep, pass through three stages of shared memory.
#include "tools/libraries/blas/kernels/epilogue.cuh"

namespace warpsim::blas {

constexpr int kStages = 3, kSliceBytes = 64, kChunkBytes = 16;
constexpr int kRowPitch = kSliceBytes + kChunkBytes, kOperandBytes = kTensorTile * kRowPitch;

// One of A and B. A slice lies in shared memory the way that it lies in global memory: in lines along k, or in lines
// across the rows. The lines are padded against bank conflicts.
template <int kBytes>
struct Operand {
  static constexpr int kChunk = kChunkBytes / kBytes, kDepth = kSliceBytes / kBytes;
  static constexpr int kLinePitch = (kTensorTile + 8) * kBytes;

  const char* data;  // at the tile's first row
  Index line_bytes;
  int rows_left;
  bool along_k, aligned;

  __device__ Operand(const Matrix& matrix, int batch, int first_row, int rows)
      : data(static_cast<const char*>(View<float>(matrix, batch).data) + first_row * matrix.row_step * kBytes),
        rows_left(rows - first_row),
        along_k(kBytes == 1 || matrix.column_step == 1) {
    line_bytes = (along_k ? matrix.row_step : matrix.column_step) * kBytes;
    aligned = (reinterpret_cast<std::uintptr_t>(data) | line_bytes) % kChunkBytes == 0;
  }

  // Starts to copy the slice at `k`. What lies outside the matrix becomes zeros.
  __device__ void copy(char* slice, int k, int k_end) const {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      constexpr unsigned kAlong = kDepth / kChunk, kAcross = kTensorTile / kChunk;
      const unsigned chunk = threadIdx.x + turn * kTensorThreads;
      const int line = along_k ? chunk / kAlong : chunk / kAcross;
      const int item = (along_k ? chunk % kAlong : chunk % kAcross) * kChunk;
      const int lines = along_k ? rows_left : k_end - k, items = along_k ? k_end - k : rows_left;
      const int bytes = line < lines ? max(0, min(kChunk, items - item)) * kBytes : 0;
      const char* const from = data + line * line_bytes + item * kBytes + k * (along_k ? kBytes : line_bytes);
      char* const to = slice + line * (along_k ? kRowPitch : kLinePitch) + item * kBytes;
      if (aligned) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(unsigned(__cvta_generic_to_shared(to))),
                     "l"(bytes > 0 ? from : data), "r"(bytes)
                     : "memory");
      } else {
        using Item = Pack<char, kBytes>;
        Pack<Item, kChunk> items{};
        for (int i = 0; i < kChunk; ++i) {
          if (i * kBytes < bytes) items.items[i] = reinterpret_cast<const Item*>(from)[i];
        }
        *reinterpret_cast<Pack<Item, kChunk>*>(to) = items;
      }
    }
  }

  // 16 rows by 32 bytes, as mma wants them: the upper and the lower rows of the first 16 bytes, then of the others.
  __device__ void fragment(const char* slice, int row, int half, unsigned (&words)[4]) const {
    const unsigned lane = threadIdx.x % 32, start = __cvta_generic_to_shared(slice);
    if (along_k) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(start + (row + lane % 16) * kRowPitch + half * 32 + lane / 16 * 16)
                   : "memory");
    } else if constexpr (kBytes == 2) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(start + (half * 16 + lane / 16 * 8 + lane % 8) * kLinePitch + (row + (lane & 8)) * 2)
                   : "memory");
    } else {
      for (int i = 0; i < 4; ++i) {
        const char* const line = slice + (half * 8 + i / 2 * 4 + lane % 4) * kLinePitch;
        words[i] = reinterpret_cast<const unsigned*>(line)[row + i % 2 * 8 + lane / 4];
      }
    }
    if constexpr (kBytes == 4) {
      for (unsigned& word : words) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
    }
  }
};

#define MMA(form, constraint)                                                                     \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : constraint(sums[0]), constraint(sums[1]), constraint(sums[2]), constraint(sums[3])        \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right_low), "r"(right_high))

template <Type kType, typename Value>
__device__ void mma(Value (&sums)[4], const unsigned (&left)[4], unsigned right_low, unsigned right_high) {
  if constexpr (kType == Type::f16) MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  if constexpr (kType == Type::bf16) MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  if constexpr (kType == Type::f32) MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  if constexpr (kType == Type::i8) MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}

// mma gives a lane neighbours in a row, and D's neighbours are in a column. So B is its left operand.
template <Type kType, typename Value>
__device__ void mma_gemm(const Product& product) {
  extern __shared__ __align__(16) char shared[];
  using Input = Operand<bytes_of(kType)>;
  const Tile tile(product, kTensorTile, kTensorTile);
  const Input a(product.a, tile.batch, tile.row, product.m), b(product.b, tile.batch, tile.column, product.n);
  const int lane = threadIdx.x % 32, row = threadIdx.x / 32 % 4 * 32, column = threadIdx.x / 128 * 64;
  const bool has_work = row < a.rows_left && column < b.rows_left;
  const int slices = (product.k - 1) / Input::kDepth + 1;
  const auto stage = [&](unsigned slice) { return shared + slice % kStages * 2 * kOperandBytes; };
  Value sums[4][4][4] = {};

#pragma unroll 1
  for (int slice = 1 - kStages; slice < slices; ++slice) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
    __syncthreads();
    if (const int ahead = slice + kStages - 1; ahead < slices) {
      a.copy(stage(ahead), ahead * Input::kDepth, product.k);
      b.copy(stage(ahead) + kOperandBytes, ahead * Input::kDepth, product.k);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
    if (slice < 0 || !has_work) continue;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      unsigned from_a[2][4], from_b[4][4];
      for (int i = 0; i < 2; ++i) a.fragment(stage(slice), row + 16 * i, half, from_a[i]);
      for (int j = 0; j < 4; ++j) b.fragment(stage(slice) + kOperandBytes, column + 16 * j, half, from_b[j]);
      for (int j = 0; j < 4; ++j) {
        for (int i = 0; i < 4; ++i) mma<kType>(sums[j][i], from_b[j], from_a[i / 2][i % 2], from_a[i / 2][i % 2 + 2]);
      }
    }
  }

  __syncthreads();
  Value* const results = reinterpret_cast<Value*>(shared);
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    for (int i = 0; i < 4; ++i) {
      const Value pair[2]{sums[j / 2][i][j % 2 * 2], sums[j / 2][i][j % 2 * 2 + 1]};
      write_as<Value>(results, (column + 8 * j + lane / 4) * (kTensorTile + kTilePadding) + row + 8 * i + lane % 4 * 2,
                      pair);
    }
  }
  __syncthreads();
  store_tile<kTensorTile, kTensorTile>(product, tile, results, kTensorThreads);
}

#define MMA_GEMM(name, ...)                                                 \
  extern "C" __global__ void __launch_bounds__(kTensorThreads, 2)           \
      stand_in_cublas_mma_##name(const __grid_constant__ Product product) { \
    mma_gemm<__VA_ARGS__>(product);                                         \
  }

MMA_GEMM(f16, Type::f16, float)
MMA_GEMM(bf16, Type::bf16, float)
MMA_GEMM(tf32, Type::f32, float)
MMA_GEMM(i8, Type::i8, int)

}  // namespace warpsim::blas
