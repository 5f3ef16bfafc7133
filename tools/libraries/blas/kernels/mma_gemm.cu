// Products on the tensor cores of Ampere and later. A block makes a tile of 128 by 128, and each of its 8 warps 32 rows
// by 64 columns of that. Slices of A and B, 64 bytes deep, pass through three stages of shared memory.
#include "tools/libraries/blas/kernels/epilogue.cuh"

namespace warpsim::blas {

constexpr int kStages = 3, kSliceBytes = 64, kChunkBytes = 16;
constexpr int kRowPitch = kSliceBytes + kChunkBytes, kOperandBytes = kTensorTile * kRowPitch;

// One of A and B. A slice lies in shared memory the way that it lies in global memory: in lines along k, or in lines
// across the rows. The lines are padded against bank conflicts.
template <int kBytes, bool kIsLeft>
struct Operand {
  static constexpr int kChunk = kChunkBytes / kBytes, kDepth = kSliceBytes / kBytes;
  static constexpr int kLinePitch = (kTensorTile + 8) * kBytes;

  // A thread copies two chunks of each slice, which are half of its lines apart.
  const char *data, *next;
  Index chunk_bytes, slice_bytes;
  int rows_left, line, item, line_jump, pitch;
  bool along_k, aligned;

  __device__ Operand(const Matrix& matrix, int batch, int first_row, int rows)
      : data(static_cast<const char*>(View<float>(matrix, batch).data) + first_row * matrix.row_step * kBytes),
        rows_left(rows - first_row),
        along_k(kBytes == 1 || matrix.column_step == 1) {
    const Index line_bytes = (along_k ? matrix.row_step : matrix.column_step) * kBytes;
    const int chunks_of_line = (along_k ? kDepth : kTensorTile) / kChunk;
    line = threadIdx.x / chunks_of_line;
    item = threadIdx.x % chunks_of_line * kChunk;
    line_jump = kTensorThreads / chunks_of_line;
    pitch = along_k ? kRowPitch : kLinePitch;
    next = data + line * line_bytes + item * kBytes;
    chunk_bytes = line_jump * line_bytes;
    slice_bytes = along_k ? kSliceBytes : kDepth * line_bytes;
    aligned = (reinterpret_cast<std::uintptr_t>(data) | line_bytes) % kChunkBytes == 0;
  }

  __device__ static void copy_chunk(unsigned to, const char* from, int bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
  }

  // Starts to copy the next slice. What lies outside the matrix becomes zeros.
  __device__ void copy(unsigned slice, int k_left) {
    const unsigned to = slice + line * pitch + item * kBytes;
    if (aligned && rows_left >= kTensorTile && k_left >= kDepth) {
      copy_chunk(to, next, kChunkBytes);
      copy_chunk(to + line_jump * pitch, next + chunk_bytes, kChunkBytes);
    } else {
#pragma unroll 1
      for (int turn = 0; turn < 2; ++turn) {
        const bool is_inside = line + turn * line_jump < (along_k ? rows_left : k_left);
        const int items = is_inside ? max(0, min(kChunk, (along_k ? k_left : rows_left) - item)) : 0;
        copy_part(to + turn * line_jump * pitch, items > 0 ? next + turn * chunk_bytes : data, items);
      }
    }
    next += slice_bytes;
  }

  __device__ void copy_part(unsigned to, const char* from, int count) const {
    if (aligned) return copy_chunk(to, from, count * kBytes);
    using Item = Pack<char, kBytes>;
    Pack<Item, kChunk> chunk{};
    for (int i = 0; i < kChunk; ++i) {
      if (i < count) chunk.items[i] = reinterpret_cast<const Item*>(from)[i];
    }
    *static_cast<Pack<Item, kChunk>*>(__cvta_shared_to_generic(to)) = chunk;
  }

  // A fragment is 16 rows by 32 bytes, in four quarters. mma takes the left operand's quarters down the rows first, and
  // the right one's along k first.
  __device__ static unsigned lower(unsigned quarter) { return kIsLeft ? quarter % 2 : quarter / 2; }
  __device__ static unsigned later(unsigned quarter) { return kIsLeft ? quarter / 2 : quarter % 2; }

  // Where in a slice this lane's part of the fragment at `row` starts.
  __device__ unsigned place_of(int row) const {
    const unsigned lane = threadIdx.x % 32, quarter = lane / 8;
    if (along_k) return (row + lower(quarter) * 8 + lane % 8) * kRowPitch + later(quarter) * 16;
    if (kBytes == 2) return (later(quarter) * 8 + lane % 8) * kLinePitch + (row + lower(quarter) * 8) * 2;
    return lane % 4 * kLinePitch + (row + lane / 4) * 4;
  }

  template <bool kAlongK>
  __device__ static void fragment(unsigned place, int row, int half, unsigned (&words)[4]) {
    place += kAlongK ? row * kRowPitch + half * 32 : row * kBytes + half * kDepth / 2 * kLinePitch;
    if constexpr (kAlongK) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(place)
                   : "memory");
    } else if constexpr (kBytes == 2) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(place)
                   : "memory");
    } else {
      for (int i = 0; i < 4; ++i)
        words[i] =
            *static_cast<const unsigned*>(__cvta_shared_to_generic(place + later(i) * 4 * kLinePitch + lower(i) * 32));
    }
  }

  template <int kCount>
  __device__ void fragments(unsigned place, int half, unsigned (&words)[kCount][4]) const {
    if (along_k) {
      for (int i = 0; i < kCount; ++i) fragment<true>(place, 16 * i, half, words[i]);
    } else {
      for (int i = 0; i < kCount; ++i) fragment<false>(place, 16 * i, half, words[i]);
    }
    // The tensor cores drop a float's last 13 bits, and this makes that a rounding. A NaN must not carry over.
    for (int i = 0; i < 4 * kCount && kBytes == 4; ++i) {
      if (unsigned& word = words[i / 4][i % 4]; !isnan(__uint_as_float(word))) word += 0x1000;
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
  using Input = Operand<bytes_of(kType), false>;
  const Tile tile(product, kTensorTile, kTensorTile);
  Input a(product.a, tile.batch, tile.row, product.m);
  Operand<bytes_of(kType), true> b(product.b, tile.batch, tile.column, product.n);
  const int lane = threadIdx.x % 32, row = threadIdx.x / 32 % 4 * 32, column = threadIdx.x / 128 * 64;
  const bool has_work = row < a.rows_left && column < b.rows_left;
  const int slices = (product.k - 1) / Input::kDepth + 1;
  const unsigned start = __cvta_generic_to_shared(shared), of_a = a.place_of(row), of_b = b.place_of(column);
  unsigned filled = start;  // the stage that is filled next. The one after it is the oldest.
  Value sums[4][4][4] = {};

#pragma unroll 1
  for (int slice = 1 - kStages; slice < slices; ++slice) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
    __syncthreads();
    if (const int k_left = product.k - (slice + kStages - 1) * Input::kDepth; k_left > 0) {
      a.copy(filled, k_left);
      b.copy(filled + kOperandBytes, k_left);
    }
    filled = filled == start + (kStages - 1) * 2 * kOperandBytes ? start : filled + 2 * kOperandBytes;
    asm volatile("cp.async.commit_group;" ::: "memory");
    if (slice < 0 || !has_work) continue;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      unsigned from_a[2][4], from_b[4][4];
      a.fragments(filled + of_a, half, from_a);
      b.fragments(filled + kOperandBytes + of_b, half, from_b);
      for (int j = 0; j < 4; ++j) {
        for (int i = 0; i < 4; ++i)
          mma<kType>(sums[j][i], from_b[j], from_a[i / 2][i % 2 * 2], from_a[i / 2][i % 2 * 2 + 1]);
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
