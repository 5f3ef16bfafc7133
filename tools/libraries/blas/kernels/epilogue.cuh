// What every product does with its sums: scales them, adds C and the bias, applies the activation, and stores them.
#pragma once

#include "tools/libraries/blas/kernels/elements.cuh"

namespace warpsim::blas {

// The part of D that a block makes. Blocks are numbered down the rows, then across, then through the batch.
struct Tile {
  int row, column, batch;

  __device__ Tile(const Product& product, int rows, int columns) {
    const unsigned down = (product.m - 1) / rows + 1, across = (product.n - 1) / columns + 1;
    row = blockIdx.x % down * rows;
    column = blockIdx.x / down % across * columns;
    batch = blockIdx.x / down / across;
  }
};

// cuBLASLt's GELU is the approximation with tanh.
__device__ inline float gelu(float x, bool slope) {
  constexpr float kRoot = 0.7978845608f, kCubic = 0.044715f;
  const float curve = tanhf(kRoot * (x + kCubic * x * x * x));
  if (!slope) return 0.5f * x * (1 + curve);
  return 0.5f * (1 + curve) + 0.5f * x * (1 - curve * curve) * kRoot * (1 + 3 * kCubic * x * x);
}

template <typename Value>
struct Epilogue {
  const Product& product;
  View<Value> c, d, bias, saved;
  Value alpha, beta;

  __device__ Epilogue(const Product& of, int batch)
      : product(of),
        c(of.c, batch),
        d(of.d, batch),
        bias(of.bias, batch),
        saved(of.saved, batch),
        alpha(value_of<Value>(of.alpha)),
        beta(value_of<Value>(of.beta)) {
    if constexpr (kIsFloat<Value>) {
      if (of.a_scale != nullptr) alpha *= *of.a_scale;
      if (of.b_scale != nullptr) alpha *= *of.b_scale;
    }
  }

  // Finishes the sums of kCount rows of a column.
  template <int kCount>
  __device__ void finish(int row, int column, Value (&sums)[kCount]) const {
    Value other[kCount];
    // A factor of 0 also drops a NaN, since what it multiplies need not have been set.
    for (Value& sum : sums) sum = alpha != Value{} ? alpha * sum : Value{};
    if (beta != Value{}) {
      c.read(row, column, other);
      for (int i = 0; i < kCount; ++i) sums[i] = sums[i] + beta * other[i];
    }
    if (bias) {
      bias.read(row, column, other);
      for (int i = 0; i < kCount; ++i) sums[i] = sums[i] + other[i];
    }
    if constexpr (!kIsComplex<Value>) activate(row, column, sums);
    d.write(row, column, sums);
  }

  template <int kCount>
  __device__ void activate(int row, int column, Value (&sums)[kCount]) const {
    if (product.activation == Activation::none) return;
    if (product.activation == Activation::relu) {
      for (Value& sum : sums) sum = sum < 0 ? 0 : sum;
    } else if constexpr (kIsFloat<Value>) {
      const bool slope = product.activation == Activation::gelu_gradient;
      float inputs[kCount];
      for (int i = 0; i < kCount; ++i) inputs[i] = sums[i];
      if (slope) saved.read(row, column, inputs);
      if (!slope && saved) saved.write(row, column, inputs);
      for (int i = 0; i < kCount; ++i) sums[i] = gelu(inputs[i], slope) * (slope ? sums[i] : 1);
    }
  }
};

// Calls `use(row, column, sums)` for each kCount rows of a tile in shared memory that are inside D.
template <int kCount, int kRows, int kColumns, int kUnroll, typename Value, typename Use>
__device__ void for_each_pack(const Product& product, const Tile& tile, const Value* sums, int threads, Use use) {
  constexpr int kPacks = kRows / kCount;
  const int row = threadIdx.x % kPacks * kCount, columns = min(kColumns, product.n - tile.column);
  if (tile.row + row >= product.m) return;
#pragma unroll kUnroll
  for (int column = threadIdx.x / kPacks; column < columns; column += threads / kPacks) {
    Value values[kCount];
    read_as<Value>(sums, column * (kRows + kTilePadding) + row, values);
    use(tile.row + row, tile.column + column, values);
  }
}

// Stores a tile of sums that lies in shared memory column by column. Going through shared memory lets neighbouring
// threads write neighbouring addresses, whichever thread made a sum. `threads` is a multiple of kRows.
template <int kRows, int kColumns, typename Value>
__device__ void store_tile(const Product& product, const Tile& tile, const Value* sums, int threads) {
  const Epilogue<Value> out(product, tile.batch);
  const auto finish = [&](int row, int column, auto& values) { out.finish(row, column, values); };
  if constexpr (kIsFloat<Value>) {
    if (product.m % 4 == 0 && out.c.packs(4) && out.d.packs(4) && out.bias.packs(4) && out.saved.packs(4)) {
      if (out.alpha == 0 || out.beta != 0 || out.bias || product.activation != Activation::none)
        return for_each_pack<4, kRows, kColumns, 1>(product, tile, sums, threads, finish);
      // The usual case has a loop of its own for each type, with no decisions in it.
      const auto only_scale = [&](auto stored) {
        for_each_pack<4, kRows, kColumns, 4>(product, tile, sums, threads, [&](int row, int column, auto& values) {
          for (float& value : values) value *= out.alpha;
          write_as<decltype(stored)>(out.d.data, row + column * product.d.column_step, values);
        });
      };
      if (product.d.type == Type::f16) return only_scale(Half{});
      return product.d.type == Type::bf16 ? only_scale(BFloat{}) : only_scale(float{});
    }
  }
  for_each_pack<1, kRows, kColumns, 1>(product, tile, sums, threads, finish);
}

}  // namespace warpsim::blas
