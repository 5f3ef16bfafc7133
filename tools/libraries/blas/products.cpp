// cuBLAS's GEMM, GEMV and GER, in their plain, strided and listed forms.
#include "tools/libraries/blas/multiply.h"

namespace warpsim::blas {
namespace {

// A matrix and its leading dimension, or a vector and its step.
struct Argument {
  In data;
  Type type;
  Size leading, batch_step = 0;
};

struct Batch {
  Size count = 1;
  bool is_list = false;

  [[nodiscard]] Matrix of(Matrix matrix, const Argument& argument) const {
    matrix.batch_step = argument.batch_step;
    matrix.is_list = is_list;
    return matrix;
  }
};

// The calls that name no compute type take it from their elements. So did the others before CUDA 11, and C programs
// may still pass a cudaDataType.
Compute compute_for(Type type) {
  if (type == Type::f16) return Compute::f16;
  if (type == Type::i32) return Compute::i32;
  return real_type(type) == Type::f64 ? Compute::f64 : Compute::f32;
}

void finish(const Handle& handle, Product product, In alpha, In beta, Compute compute) {
  constexpr int kModeBits = 15, kTensorMode = 1, kTf32Mode = 3;
  const int mode = handle.math_mode & kModeBits;
  if (compute < Compute::f16) compute = compute_for(static_cast<Type>(compute));
  if (compute == Compute::f32 && (mode == kTensorMode || mode == kTf32Mode)) compute = Compute::f32_fast_tf32;
  product.alpha = handle.scalar(alpha, scale_type(compute, product.d.type));
  product.beta = beta == nullptr ? Scalar{1} : handle.scalar(beta, scale_type(compute, product.d.type));
  product.c = product.d;
  multiply(product, compute, handle.stream);
}

void gemm(Handle* handle, Operation op_a, Operation op_b, std::array<Size, 3> sizes, In alpha, const Argument& a,
          const Argument& b, In beta, const Argument& c, Compute compute, Batch batch = {}) {
  const Handle& own = opened(handle);
  const auto [m, n, k] = sizes;
  require(beta != nullptr);
  finish(own,
         {.a = batch.of(matrix_of(a.data, a.type, op_a, m, k, a.leading), a),
          .b = batch.of(matrix_of(b.data, b.type, op_b, k, n, b.leading).transposed(), b),
          .d = batch.of(matrix_of(c.data, c.type, Operation::plain, m, n, c.leading), c),
          .m = narrow(m),
          .n = narrow(n),
          .k = narrow(k),
          .batches = narrow(batch.count)},
         alpha, beta, compute);
}

void multiply_vector(Handle* handle, Operation operation, Size m, Size n, In alpha, const Argument& a,
                     const Argument& x, In beta, const Argument& y, Batch batch = {}) {
  const Handle& own = opened(handle);
  if (operation != Operation::plain) std::swap(m, n);
  require(x.leading != 0 && y.leading != 0 && beta != nullptr);
  if (batch.is_list && (x.leading < 0 || y.leading < 0)) refuse("a negative step");
  finish(own,
         {.a = batch.of(matrix_of(a.data, a.type, operation, m, n, a.leading), a),
          .b = batch.of(vector_of(x.data, x.type, n, x.leading).transposed(), x),
          .d = batch.of(vector_of(y.data, y.type, m, y.leading), y),
          .m = n == 0 ? 0 : narrow(m),  // BLAS leaves y alone then
          .n = 1,
          .k = narrow(n),
          .batches = narrow(batch.count)},
         alpha, beta, compute_for(wide_type(a.type)));
}

void add_outer_product(Handle* handle, Size m, Size n, In alpha, const Argument& x, const Argument& y,
                       const Argument& a, bool conjugate) {
  Handle exact = opened(handle);
  exact.math_mode = 0;
  require(x.leading != 0 && y.leading != 0);
  Product product{.a = vector_of(x.data, x.type, m, x.leading),
                  .b = vector_of(y.data, y.type, n, y.leading),
                  .d = matrix_of(a.data, a.type, Operation::plain, m, n, a.leading),
                  .m = narrow(m),
                  .n = narrow(n),
                  .k = 1};
  product.b.conjugate = conjugate;
  finish(exact, product, alpha, nullptr, compute_for(a.type));
}

}  // namespace

#define GEMM_HEAD Handle *handle, Operation op_a, Operation op_b, Int m, Int n, Int k, In alpha
#define GEMM(...) gemm(handle, op_a, op_b, {m, n, k}, alpha, __VA_ARGS__)

#define WARPSIM_GEMM(name, type)                                                         \
  WARPSIM_BLAS(name, (GEMM_HEAD, In a, Int lda, In b, Int ldb, In beta, Out c, Int ldc), \
               GEMM({a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, compute_for(type)))
#define WARPSIM_GEMM_BATCHES(name, type)                                                                        \
  WARPSIM_BLAS(name##Batched, (GEMM_HEAD, In a, Int lda, In b, Int ldb, In beta, Out c, Int ldc, Int count),    \
               GEMM({a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, compute_for(type), {count, true}))    \
  WARPSIM_BLAS(                                                                                                 \
      name##StridedBatched,                                                                                     \
      (GEMM_HEAD, In a, Int lda, Size step_a, In b, Int ldb, Size step_b, In beta, Out c, Int ldc, Size step_c, \
       Int count),                                                                                              \
      GEMM({a, type, lda, step_a}, {b, type, ldb, step_b}, beta, {c, type, ldc, step_c}, compute_for(type), {count}))

#define GEMV_HEAD Handle *handle, Operation operation, Int m, Int n, In alpha
#define GEMV(...) multiply_vector(handle, operation, m, n, alpha, __VA_ARGS__)

#define WARPSIM_GEMV_BATCHES(name, type, result)                                                               \
  WARPSIM_BLAS(name##Batched, (GEMV_HEAD, In a, Int lda, In x, Int incx, In beta, Out y, Int incy, Int count), \
               GEMV({a, type, lda}, {x, type, incx}, beta, {y, result, incy}, {count, true}))                  \
  WARPSIM_BLAS(name##StridedBatched,                                                                           \
               (GEMV_HEAD, In a, Int lda, Size step_a, In x, Int incx, Size step_x, In beta, Out y, Int incy,  \
                Size step_y, Int count),                                                                       \
               GEMV({a, type, lda, step_a}, {x, type, incx, step_x}, beta, {y, result, incy, step_y}, {count}))

#define WARPSIM_PRODUCTS(letter, type)                                                                        \
  WARPSIM_GEMM(cublas##letter##gemm_v2, type)                                                                 \
  WARPSIM_GEMM_BATCHES(cublas##letter##gemm, type)                                                            \
  WARPSIM_BLAS(cublas##letter##gemv_v2, (GEMV_HEAD, In a, Int lda, In x, Int incx, In beta, Out y, Int incy), \
               GEMV({a, type, lda}, {x, type, incx}, beta, {y, type, incy}))                                  \
  WARPSIM_GEMV_BATCHES(cublas##letter##gemv, type, type)

WARPSIM_PRODUCTS(S, Type::f32)
WARPSIM_PRODUCTS(D, Type::f64)
WARPSIM_PRODUCTS(C, Type::c32)
WARPSIM_PRODUCTS(Z, Type::c64)
WARPSIM_GEMM(cublasHgemm, Type::f16)
WARPSIM_GEMM_BATCHES(cublasHgemm, Type::f16)
WARPSIM_GEMM(cublasCgemm3m, Type::c32)
WARPSIM_GEMM_BATCHES(cublasCgemm3m, Type::c32)
WARPSIM_GEMM(cublasZgemm3m, Type::c64)
WARPSIM_GEMV_BATCHES(cublasHSHgemv, Type::f16, Type::f16)
WARPSIM_GEMV_BATCHES(cublasHSSgemv, Type::f16, Type::f32)
WARPSIM_GEMV_BATCHES(cublasTSTgemv, Type::bf16, Type::bf16)
WARPSIM_GEMV_BATCHES(cublasTSSgemv, Type::bf16, Type::f32)

// The last parameter of the calls with a compute type, a choice of algorithm, is a hint.
#define TYPED_MATRICES In a, Type type_a, Int lda, In b, Type type_b, Int ldb, In beta, Out c, Type type_c, Int ldc
#define TYPED_GEMM(...) GEMM({a, type_a, lda}, {b, type_b, ldb}, beta, {c, type_c, ldc}, __VA_ARGS__)

WARPSIM_BLAS(cublasSgemmEx, (GEMM_HEAD, TYPED_MATRICES), TYPED_GEMM(Compute::f32))
WARPSIM_BLAS(cublasCgemmEx, (GEMM_HEAD, TYPED_MATRICES), TYPED_GEMM(Compute::f32))
WARPSIM_BLAS(cublasGemmEx, (GEMM_HEAD, TYPED_MATRICES, Compute compute), TYPED_GEMM(compute))
WARPSIM_BLAS(cublasGemmBatchedEx, (GEMM_HEAD, TYPED_MATRICES, Int count, Compute compute),
             TYPED_GEMM(compute, {count, true}))
WARPSIM_BLAS(cublasGemmStridedBatchedEx,
             (GEMM_HEAD, In a, Type type_a, Int lda, Size step_a, In b, Type type_b, Int ldb, Size step_b, In beta,
              Out c, Type type_c, Int ldc, Size step_c, Int count, Compute compute),
             GEMM({a, type_a, lda, step_a}, {b, type_b, ldb, step_b}, beta, {c, type_c, ldc, step_c}, compute, {count}))

#define WARPSIM_GER(name, type, conjugate)                                                                      \
  WARPSIM_BLAS(name, (Handle * handle, Int m, Int n, In alpha, In x, Int incx, In y, Int incy, Out a, Int lda), \
               add_outer_product(handle, m, n, alpha, {x, type, incx}, {y, type, incy}, {a, type, lda}, conjugate))

WARPSIM_GER(cublasSger_v2, Type::f32, false)
WARPSIM_GER(cublasDger_v2, Type::f64, false)
WARPSIM_GER(cublasCgeru_v2, Type::c32, false)
WARPSIM_GER(cublasCgerc_v2, Type::c32, true)
WARPSIM_GER(cublasZgeru_v2, Type::c64, false)
WARPSIM_GER(cublasZgerc_v2, Type::c64, true)

}  // namespace warpsim::blas
