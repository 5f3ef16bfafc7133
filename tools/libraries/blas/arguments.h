// What the host passes to the kernels of the cuBLAS stand-in. Both compilers read this file.
#pragma once

#include <cstdint>

namespace warpsim::blas {

// The numbers are those of CUDA's cudaDataType.
enum class Type : int {
  f32 = 0,
  f64 = 1,
  f16 = 2,
  i8 = 3,
  c32 = 4,
  c64 = 5,
  i32 = 10,
  bf16 = 14,
  e4m3 = 28,
  e5m2 = 29
};

constexpr int bytes_of(Type type) {
  if (type == Type::i8 || type == Type::e4m3 || type == Type::e5m2) return 1;
  if (type == Type::f16 || type == Type::bf16) return 2;
  if (type == Type::f64 || type == Type::c32) return 8;
  return type == Type::c64 ? 16 : 4;
}

// A batch of matrices. Element (i, j) is i * row_step + j * column_step elements from the start, so a transpose only
// swaps the steps, a vector is one column, and a step of 0 repeats a value.
struct Matrix {
  const void* data = nullptr;
  Type type = Type::f32;
  std::int64_t row_step = 0, column_step = 0, batch_step = 0;
  bool is_list = false;  // `data` holds a pointer to each matrix of the batch
  bool conjugate = false;

  [[nodiscard]] constexpr Matrix transposed() const {
    return {data, type, column_step, row_step, batch_step, is_list, conjugate};
  }
};

// A factor: in device memory if it has an address, or else given here.
struct Scalar {
  double real = 0, imaginary = 0;
  const void* address = nullptr;
  Type type = Type::f32;
};

enum class Activation : int { none, relu, gelu, gelu_gradient };

// D = activation(alpha * A * transpose(B) + beta * C + bias). A is m by k and B is n by k, so that kernels can treat
// the two alike.
struct Product {
  Matrix a, b, c, d;
  int m = 0, n = 0, k = 0, batches = 1;
  Scalar alpha, beta;
  Matrix bias;
  Matrix saved;  // what enters the activation: gelu writes it, and gelu_gradient reads it
  Activation activation = Activation::none;
  const float *a_scale = nullptr, *b_scale = nullptr;
};

// D = alpha * A * weights + beta * B, element by element. Without alpha's matrix A, or B, or weights, that part is left
// out.
struct Combination {
  Matrix a, weights, b, d;
  std::int64_t rows = 0, columns = 1;
  Scalar alpha, beta;
};

// (x, y) = (xx * x + xy * y, yy * y - yx * x), where the two may also simply trade places or x be copied to y.
struct Rotation {
  enum class Kind : int { rotate, swap, copy } kind = Kind::rotate;
  Matrix x, y;
  std::int64_t count = 0;
  Scalar xx, xy, yx, yy;
};

// What a reduction knows of a part of a vector. Each kind says what its sums mean.
struct Partial {
  double sums[3];
  std::int64_t index;
};

struct Reduction {
  enum class Kind : int { dot, norm, absolute_sum, largest, smallest } kind = Kind::dot;
  Matrix x, y;
  std::int64_t count = 0;
  Partial* partials = nullptr;  // one for each block of the first pass
  int blocks = 1;
  void* result = nullptr;
  Type result_type = Type::f32;
  bool wide_index = false;  // a position is stored in 64 bits
};

// The shapes of the kernels, which the host needs to launch them.
constexpr int kVectorThreads = 256;
constexpr int kPlainTile = 64, kPlainThreads = 128;
constexpr int kGemvThreads = 512, kGemvWarps = kGemvThreads / 32;
constexpr int kTilePadding = 8;  // spreads the columns of a tile of results over the banks of shared memory
constexpr int kTensorTile = 128, kTensorThreads = 256;
constexpr int kTensorSharedBytes = kTensorTile * (kTensorTile + kTilePadding) * 4;
constexpr int kHopperColumns = 128, kHopperThreads = 288, kHopperBoxRows = 64, kHopperBoxBytes = 128;
constexpr int kHopperStagesBytes = 192 * 1024, kHopperSharedBytes = kHopperStagesBytes + 2048;

struct alignas(64) TensorMap {
  std::uint64_t words[16];
};

}  // namespace warpsim::blas
