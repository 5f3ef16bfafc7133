// cuBLAS's level 1, and GEAM and DGMM, which also work element by element.
#include <algorithm>
#include <cmath>
#include <optional>

#include "tools/libraries/blas/handle.h"

extern "C" const char vectors_fatbin[];

namespace warpsim::blas {
namespace {

constexpr Size kMostReducingBlocks = 1024, kLeastItemsOfBlock = 1024;

struct Vector {
  In data;
  Type type;
  Size step;

  [[nodiscard]] Matrix of(Size count) const {
    require(data != nullptr);
    return vector_of(data, type, count, step);
  }
};

template <typename Work>
void launch_vector_kernel(const Handle& handle, const std::string& name, Size blocks, const Work& work) {
  static const auto* const kKernels =
      new Kernels(vectors_fatbin, "stand_in_cublas_",
                  {"combine_f32", "combine_f64", "combine_c32", "combine_c64", "rotate_f32", "rotate_f64", "rotate_c32",
                   "rotate_c64", "reduce_f32", "reduce_f64", "reduce_c32", "reduce_c64", "reduce_blocks"});
  kKernels->launch(name, {blocks, kVectorThreads, handle.stream}, work);
}

// The end of a kernel's name. `other` is another type in the same call, which must be computed in the same precision.
std::string kernel_type(Type type, Type other) {
  if (bytes_of(type) == 1 || type == Type::i32 || real_type(wide_type(type)) != real_type(wide_type(other)) ||
      (is_complex(other) && !is_complex(type))) {
    refuse("the types " + name_of(type) + " and " + name_of(other));
  }
  return name_of(wide_type(type));
}

void combine(const Handle& handle, const Combination& work, Type factor) {
  launch_vector_kernel(handle, "combine_" + kernel_type(work.d.type, factor),
                       blocks_for(work.rows * work.columns, kVectorThreads), work);
}

void scale(const Handle& handle, Size n, In alpha, Type alpha_type, const Vector& x) {
  if (n <= 0 || x.step <= 0) return;
  combine(handle, {.a = x.of(n), .d = x.of(n), .rows = n, .alpha = handle.scalar(alpha, alpha_type)}, alpha_type);
}

void axpy(const Handle& handle, Size n, In alpha, Type alpha_type, const Vector& x, const Vector& y) {
  if (x.type != y.type) refuse("vectors of two types");
  if (n <= 0) return;
  combine(handle,
          {.a = x.of(n), .b = y.of(n), .d = y.of(n), .rows = n, .alpha = handle.scalar(alpha, alpha_type), .beta = {1}},
          alpha_type);
}

void change_both(const Handle& handle, Size n, const Vector& x, const Vector& y, Rotation work) {
  if (x.type != y.type) refuse("vectors of two types");
  if (n <= 0) return;
  work.x = x.of(n);
  work.y = y.of(n);
  work.count = n;
  launch_vector_kernel(handle, "rotate_" + kernel_type(x.type, y.type), blocks_for(n, kVectorThreads), work);
}

void rotate(const Handle& handle, Size n, const Vector& x, const Vector& y, In cosine, In sine, Type sine_type) {
  kernel_type(x.type, sine_type);
  const Scalar c = handle.scalar(cosine, real_type(sine_type)), s = handle.scalar(sine, sine_type);
  change_both(handle, n, x, y, {.xx = c, .xy = s, .yx = s, .yy = c});
}

// The first of the five parameters says which of the others are given.
template <typename Real>
void rotate_modified(const Handle& handle, Size n, const Vector& x, const Vector& y, const Real* parameters) {
  std::array<Real, 5> h{};
  copy_and_wait(h.data(), &at(parameters), sizeof h, handle.stream);
  const Real flag = h[0];
  if (flag == -2) return;
  change_both(handle, n, x, y,
              {.xx = {flag == 0 ? 1 : h[1]},
               .xy = {flag > 0 ? 1 : h[3]},
               .yx = {flag > 0 ? 1 : -h[2]},
               .yy = {flag == 0 ? 1 : h[4]}});
}

// Finds the rotation that turns (a, b) into (r, 0). It is four numbers, so the host does it.
template <typename Real>
void find_rotation(const Handle& handle, const std::array<Real*, 4>& places) {
  Real a = 0, b = 0;
  copy_and_wait(&a, &at(places[0]), sizeof a, handle.stream);
  copy_and_wait(&b, &at(places[1]), sizeof b, handle.stream);
  const bool a_leads = std::abs(a) > std::abs(b);
  const Real r = std::copysign(std::hypot(a, b), a_leads ? a : b), c = r == 0 ? 1 : a / r, s = r == 0 ? 0 : b / r;
  const std::array<Real, 4> results{r, a_leads || r == 0 ? s : c != 0 ? 1 / c : 1, c, s};
  for (std::size_t i = 0; i < results.size(); ++i) copy_and_wait(&at(places[i]), &results[i], sizeof a, handle.stream);
}

// A long vector takes two launches. With the result on the host, the call waits for it.
void reduce(const Handle& handle, Reduction work, Out result, std::size_t result_bytes) {
  require(result != nullptr);
  work.blocks = static_cast<int>(std::clamp<Size>(work.count / kLeastItemsOfBlock, 1, kMostReducingBlocks));
  const Scratch scratch((work.blocks + 1) * sizeof(Partial), handle.stream);
  work.partials = static_cast<Partial*>(scratch.data());
  work.result = handle.scalars_on_device != 0 ? result : work.partials + work.blocks;
  launch_vector_kernel(handle, "reduce_" + kernel_type(work.x.type, work.result_type), work.blocks, work);
  if (work.blocks > 1) launch_vector_kernel(handle, "reduce_blocks", 1, work);
  if (handle.scalars_on_device == 0) copy_and_wait(result, work.result, result_bytes, handle.stream);
}

void dot(const Handle& handle, Size n, const Vector& x, const Vector& y, Out result, Type type, bool conjugate) {
  if (x.type != y.type) refuse("vectors of two types");
  Reduction work{.x = {.type = x.type}, .count = std::max<Size>(n, 0), .result_type = type};
  if (n > 0) {
    work.x = x.of(n);
    work.y = y.of(n);
  }
  work.x.conjugate = conjugate;
  reduce(handle, work, result, bytes_of(type));
}

// `type` is that of the result, or nothing for a position.
template <typename Int>
void measure(const Handle& handle, Reduction::Kind kind, Int n, const Vector& x, Out result, std::optional<Type> type) {
  const bool is_empty = n <= 0 || x.step <= 0;
  reduce(handle,
         {.kind = kind,
          .x = is_empty ? Matrix{.type = x.type} : x.of(n),
          .count = is_empty ? 0 : n,
          .result_type = type.value_or(x.type),
          .wide_index = sizeof(Int) == 8},
         result, type ? bytes_of(*type) : sizeof(Int));
}

void scale_by_diagonal(const Handle& handle, int on_right, Size m, Size n, const Vector& a, const Vector& x,
                       const Vector& c) {
  require(on_right == 0 || on_right == 1);
  const Matrix weights = vector_of(x.data, x.type, on_right != 0 ? n : m, x.step);
  combine(handle,
          {.a = matrix_of(a.data, a.type, Operation::plain, m, n, a.step),
           .weights = on_right != 0 ? weights.transposed() : weights,
           .d = matrix_of(c.data, c.type, Operation::plain, m, n, c.step),
           .rows = m,
           .columns = n,
           .alpha = {1}},
          a.type);
}

// A matrix may be its own result only if each element stays in its place.
void add_matrices(const Handle& handle, const Combination& work) {
  for (const Matrix& input : {work.a, work.b}) {
    require(input.data != work.d.data || work.rows * work.columns == 0 ||
            (input.row_step == 1 && input.column_step == work.d.column_step));
  }
  combine(handle, work, work.d.type);
}

}  // namespace

#define HEAD Handle *handle, Int n
#define PAIR In x, Int incx, In y, Int incy
#define TYPED_PAIR In x, Type type_x, Int incx, In y, Type type_y, Int incy
#define ON_PAIR(function, type_x, type_y, ...) \
  function(opened(handle), n, {x, type_x, incx}, {y, type_y, incy}, __VA_ARGS__)
#define MEASURE(kind, type, result_type) \
  measure(opened(handle), Reduction::Kind::kind, n, {x, type, incx}, result, result_type)

#define WARPSIM_SCAL(name, type, factor) \
  WARPSIM_BLAS(name, (HEAD, In alpha, Out x, Int incx), scale(opened(handle), n, alpha, factor, {x, type, incx}))
#define WARPSIM_ROT(name, type, sine_type) \
  WARPSIM_BLAS(name, (HEAD, PAIR, In c, In s), ON_PAIR(rotate, type, type, c, s, sine_type))
#define WARPSIM_DOT(name, type, conjugate) \
  WARPSIM_BLAS(name, (HEAD, PAIR, Out result), ON_PAIR(dot, type, type, result, type, conjugate))
#define WARPSIM_MEASURE(name, ...) WARPSIM_BLAS(name, (HEAD, In x, Int incx, Out result), MEASURE(__VA_ARGS__))

// A type has one letter in most names, a small one in searches, and two where the result is real.
#define WARPSIM_LEVEL_1(letter, small, letters, type)                                                                  \
  WARPSIM_SCAL(cublas##letter##scal_v2, type, type)                                                                    \
  WARPSIM_ROT(cublas##letter##rot_v2, type, type)                                                                      \
  WARPSIM_MEASURE(cublas##letters##nrm2_v2, norm, type, real_type(type))                                               \
  WARPSIM_MEASURE(cublas##letters##asum_v2, absolute_sum, type, real_type(type))                                       \
  WARPSIM_MEASURE(cublasI##small##amax_v2, largest, type, {})                                                          \
  WARPSIM_MEASURE(cublasI##small##amin_v2, smallest, type, {})                                                         \
  WARPSIM_BLAS(cublas##letter##axpy_v2, (HEAD, In alpha, PAIR),                                                        \
               axpy(opened(handle), n, alpha, type, {x, type, incx}, {y, type, incy}))                                 \
  WARPSIM_BLAS(cublas##letter##copy_v2, (HEAD, PAIR), ON_PAIR(change_both, type, type, {Rotation::Kind::copy}))        \
  WARPSIM_BLAS(cublas##letter##swap_v2, (HEAD, PAIR), ON_PAIR(change_both, type, type, {Rotation::Kind::swap}))        \
  WARPSIM_BLAS(cublas##letter##dgmm,                                                                                   \
               (Handle * handle, int side, Int m, Int n, In a, Int lda, In x, Int incx, Out c, Int ldc),               \
               scale_by_diagonal(opened(handle), side, m, n, {a, type, lda}, {x, type, incx}, {c, type, ldc}))         \
  WARPSIM_BLAS(cublas##letter##geam,                                                                                   \
               (Handle * handle, Operation op_a, Operation op_b, Int m, Int n, In alpha, In a, Int lda, In beta, In b, \
                Int ldb, Out c, Int ldc),                                                                              \
               add_matrices(opened(handle), {.a = matrix_of(a, type, op_a, m, n, lda),                                 \
                                             .b = matrix_of(b, type, op_b, m, n, ldb),                                 \
                                             .d = matrix_of(c, type, Operation::plain, m, n, ldc),                     \
                                             .rows = m,                                                                \
                                             .columns = n,                                                             \
                                             .alpha = opened(handle).scalar(alpha, type),                              \
                                             .beta = opened(handle).scalar(beta, type)}))

WARPSIM_LEVEL_1(S, s, S, Type::f32)
WARPSIM_LEVEL_1(D, d, D, Type::f64)
WARPSIM_LEVEL_1(C, c, Sc, Type::c32)
WARPSIM_LEVEL_1(Z, z, Dz, Type::c64)
WARPSIM_SCAL(cublasCsscal_v2, Type::c32, Type::f32)
WARPSIM_SCAL(cublasZdscal_v2, Type::c64, Type::f64)
WARPSIM_ROT(cublasCsrot_v2, Type::c32, Type::f32)
WARPSIM_ROT(cublasZdrot_v2, Type::c64, Type::f64)
WARPSIM_DOT(cublasSdot_v2, Type::f32, false)
WARPSIM_DOT(cublasDdot_v2, Type::f64, false)
WARPSIM_DOT(cublasCdotu_v2, Type::c32, false)
WARPSIM_DOT(cublasCdotc_v2, Type::c32, true)
WARPSIM_DOT(cublasZdotu_v2, Type::c64, false)
WARPSIM_DOT(cublasZdotc_v2, Type::c64, true)

WARPSIM_BLAS(cublasSrotm_v2, (HEAD, PAIR, const float* h), ON_PAIR(rotate_modified, Type::f32, Type::f32, h))
WARPSIM_BLAS(cublasDrotm_v2, (HEAD, PAIR, const double* h), ON_PAIR(rotate_modified, Type::f64, Type::f64, h))
WARPSIM_BLAS_32(cublasSrotg_v2, (Handle * handle, float* a, float* b, float* c, float* s),
                find_rotation<float>(opened(handle), {a, b, c, s}))
WARPSIM_BLAS_32(cublasDrotg_v2, (Handle * handle, double* a, double* b, double* c, double* s),
                find_rotation<double>(opened(handle), {a, b, c, s}))

// These end with a type to compute in, which is left out here: it can only be the one that the kernels use.
WARPSIM_BLAS(cublasScalEx, (HEAD, In alpha, Type factor, Out x, Type type, Int incx),
             scale(opened(handle), n, alpha, factor, {x, type, incx}))
WARPSIM_BLAS(cublasAxpyEx, (HEAD, In alpha, Type factor, TYPED_PAIR),
             axpy(opened(handle), n, alpha, factor, {x, type_x, incx}, {y, type_y, incy}))
WARPSIM_BLAS(cublasCopyEx, (HEAD, TYPED_PAIR), ON_PAIR(change_both, type_x, type_y, {Rotation::Kind::copy}))
WARPSIM_BLAS(cublasSwapEx, (HEAD, TYPED_PAIR), ON_PAIR(change_both, type_x, type_y, {Rotation::Kind::swap}))
WARPSIM_BLAS(cublasRotEx, (HEAD, TYPED_PAIR, In c, In s, Type type), ON_PAIR(rotate, type_x, type_y, c, s, type))
WARPSIM_BLAS(cublasDotEx, (HEAD, TYPED_PAIR, Out result, Type type), ON_PAIR(dot, type_x, type_y, result, type, false))
WARPSIM_BLAS(cublasDotcEx, (HEAD, TYPED_PAIR, Out result, Type type), ON_PAIR(dot, type_x, type_y, result, type, true))
WARPSIM_BLAS(cublasNrm2Ex, (HEAD, In x, Type type, Int incx, Out result, Type as), MEASURE(norm, type, as))
WARPSIM_BLAS(cublasAsumEx, (HEAD, In x, Type type, Int incx, Out result, Type as), MEASURE(absolute_sum, type, as))
WARPSIM_BLAS(cublasIamaxEx, (HEAD, In x, Type type, Int incx, Out result), MEASURE(largest, type, {}))
WARPSIM_BLAS(cublasIaminEx, (HEAD, In x, Type type, Int incx, Out result), MEASURE(smallest, type, {}))

}  // namespace warpsim::blas
