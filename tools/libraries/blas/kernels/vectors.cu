// Level 1, and other work that is done element by element.
#include "tools/libraries/blas/kernels/elements.cuh"

namespace warpsim::blas {

__device__ Index thread_index() { return Index{blockIdx.x} * kVectorThreads + threadIdx.x; }

template <typename Value>
__device__ void combine(const Combination& work) {
  const Index index = thread_index();
  if (index >= work.rows * work.columns) return;
  const Index column = work.columns == 1 ? 0 : index / work.rows, row = index - column * work.rows;
  const View<Value> a(work.a), weights(work.weights), b(work.b);
  const Value alpha = value_of<Value>(work.alpha), beta = value_of<Value>(work.beta);
  // As in a product, a factor of 0 means that its matrix is not read.
  const Value from_b = b && beta != Value{} ? b.get(row, column) : Value{};
  const Value from_a = a && alpha != Value{} ? a.get(row, column) : Value{};
  const Value first = (weights ? weights.get(row, column) : alpha) * from_a;
  View<Value>(work.d).set(row, column, b ? first + beta * from_b : first);
}

template <typename Value>
__device__ void rotate(const Rotation& work) {
  const Index index = thread_index();
  if (index >= work.count) return;
  const View<Value> x(work.x), y(work.y);
  const Value old_x = x.get(index);
  if (work.kind == Rotation::Kind::copy) return y.set(index, 0, old_x);
  const Value old_y = y.get(index);
  if (work.kind == Rotation::Kind::swap) {
    x.set(index, 0, old_y);
    return y.set(index, 0, old_x);
  }
  x.set(index, 0, value_of<Value>(work.xx) * old_x + value_of<Value>(work.xy) * old_y);
  y.set(index, 0, value_of<Value>(work.yy) * old_y - conjugate_if(true, value_of<Value>(work.yx)) * old_x);
}

using Kind = Reduction::Kind;

// A norm sums small, ordinary and large squares apart, the first and last scaled, so that none leaves double's range.
constexpr double kSmall = 0x1p-400, kLarge = 0x1p400, kScale = 0x1p600;

template <typename Value>
__device__ Complex<double> widened(Value value) {
  if constexpr (kIsComplex<Value>) {
    return {value.real, value.imaginary};
  } else {
    return {value, 0};
  }
}

// A search keeps its best size in the first sum, and that element's position from 1, or 0 for none.
__device__ Partial merged(Kind kind, const Partial& one, const Partial& other) {
  if (kind != Kind::largest && kind != Kind::smallest)
    return {{one.sums[0] + other.sums[0], one.sums[1] + other.sums[1], one.sums[2] + other.sums[2]}};
  if (one.index == 0 || other.index == 0) return one.index == 0 ? other : one;
  if (one.sums[0] == other.sums[0]) return one.index < other.index ? one : other;
  return (kind == Kind::largest ? other.sums[0] > one.sums[0] : other.sums[0] < one.sums[0]) ? other : one;
}

template <typename Value>
__device__ Partial partial_of(const Reduction& work, Index index) {
  const Complex<double> x = widened(View<Value>(work.x).get(index));
  if (work.kind == Kind::dot) {
    const Complex<double> y = widened(View<Value>(work.y).get(index));
    if constexpr (!kIsComplex<Value>) return {{x.real * y.real}};
    return {{(x * y).real, (x * y).imaginary}};
  }
  const double size = fabs(x.real) + fabs(x.imaginary);
  if (work.kind != Kind::norm) return {{size}, index + 1};
  const double scale = size < kSmall ? kScale : size > kLarge ? 1 / kScale : 1;
  const double square = (x.real * scale) * (x.real * scale) + (x.imaginary * scale) * (x.imaginary * scale);
  return {{scale > 1 ? square : 0, scale == 1 ? square : 0, scale < 1 ? square : 0}};
}

__device__ void store_result(const Reduction& work, const Partial& all) {
  if (work.kind == Kind::largest || work.kind == Kind::smallest) {
    if (work.wide_index) *static_cast<Index*>(work.result) = all.index;
    if (!work.wide_index) *static_cast<int*>(work.result) = static_cast<int>(all.index);
    return;
  }
  double real = all.sums[0];
  if (work.kind == Kind::norm) {
    real = all.sums[2] != 0   ? sqrt(all.sums[2] + all.sums[1] / kScale / kScale) * kScale
           : all.sums[1] != 0 ? sqrt(all.sums[1] + all.sums[0] / kScale / kScale)
                              : sqrt(all.sums[0]) / kScale;
  }
  const Type type = work.result_type;
  const auto store = [&](int part, double value) {
    if (type == Type::f64 || type == Type::c64) return View<double>({work.result, type, 1}).set(part, 0, value);
    View<float>({work.result, type, 1}).set(part, 0, static_cast<float>(value));
  };
  store(0, real);
  if (type == Type::c32 || type == Type::c64) store(1, all.sums[1]);
}

// Merges the partials of a block's threads. A grid of one block has then finished.
__device__ void merge_block(const Reduction& work, Partial own) {
  __shared__ Partial partials[kVectorThreads];
#pragma unroll 1
  for (int half = kVectorThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) partials[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < half) own = merged(work.kind, own, partials[threadIdx.x + half]);
  }
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1) return store_result(work, own);
  work.partials[blockIdx.x] = own;
}

template <typename Value>
__device__ void reduce(const Reduction& work) {
  Partial own{};
#pragma unroll 1
  for (Index index = thread_index(); index < work.count; index += Index{gridDim.x} * kVectorThreads)
    own = merged(work.kind, own, partial_of<Value>(work, index));
  merge_block(work, own);
}

extern "C" __global__ void stand_in_cublas_reduce_blocks(const __grid_constant__ Reduction work) {
  Partial own{};
#pragma unroll 1
  for (int block = threadIdx.x; block < work.blocks; block += kVectorThreads)
    own = merged(work.kind, own, work.partials[block]);
  merge_block(work, own);
}

#define VECTOR_KERNELS(name, Value)                                                                     \
  extern "C" __global__ void stand_in_cublas_combine_##name(const __grid_constant__ Combination work) { \
    combine<Value>(work);                                                                               \
  }                                                                                                     \
  extern "C" __global__ void stand_in_cublas_rotate_##name(const __grid_constant__ Rotation work) {     \
    rotate<Value>(work);                                                                                \
  }                                                                                                     \
  extern "C" __global__ void stand_in_cublas_reduce_##name(const __grid_constant__ Reduction work) {    \
    reduce<Value>(work);                                                                                \
  }

VECTOR_KERNELS(f32, float)
VECTOR_KERNELS(f64, double)
VECTOR_KERNELS(c32, Complex<float>)
VECTOR_KERNELS(c64, Complex<double>)

}  // namespace warpsim::blas
