#include "tools/libraries/blas/handle.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace warpsim::blas {
namespace {

template <typename T>
T read_at(In pointer, int index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(pointer) + index * sizeof(T), sizeof(T));
  return value;
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size =
      exponent == 31 ? special : std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

// cublasSetMatrix and its like. A vector is a matrix of one row.
void copy_matrix(Size rows, Size columns, Size bytes, In from, Size from_leading, Out to, Size to_leading,
                 const cudaStream_t* stream) {
  require(rows >= 0 && columns >= 0 && bytes > 0 && from_leading > 0 && to_leading > 0);
  if (from_leading == rows && to_leading == rows) {
    from_leading = to_leading = rows = rows * columns;
    columns = 1;
  }
  if (rows == 0 || columns == 0) return;
  check(stream == nullptr ? WARPSIM_RUNTIME(cudaMemcpy2D)(to, to_leading * bytes, from, from_leading * bytes,
                                                          rows * bytes, columns, cudaMemcpyDefault)
                          : WARPSIM_RUNTIME(cudaMemcpy2DAsync)(to, to_leading * bytes, from, from_leading * bytes,
                                                               rows * bytes, columns, cudaMemcpyDefault, *stream));
}

struct StatusText {
  const char *name, *meaning;
};

StatusText text_of(int status) {
  static const std::map<int, StatusText> kTexts{
      {0, {"CUBLAS_STATUS_SUCCESS", "success"}},
      {1, {"CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"}},
      {3, {"CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"}},
      {7, {"CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"}},
      {8, {"CUBLAS_STATUS_ARCH_MISMATCH", "the function requires an architectural feature absent from the device"}},
      {11, {"CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"}},
      {13, {"CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"}},
      {14, {"CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"}},
      {15, {"CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"}},
      {16, {"CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"}}};
  const auto found = kTexts.find(status);
  return found == kTexts.end() ? StatusText{"<unknown>", "<unknown>"} : found->second;
}

}  // namespace

std::string name_of(Type type) {
  static const std::map<Type, std::string> kNames{
      {Type::f32, "f32"}, {Type::f64, "f64"}, {Type::f16, "f16"},   {Type::i8, "i8"},     {Type::c32, "c32"},
      {Type::c64, "c64"}, {Type::i32, "i32"}, {Type::bf16, "bf16"}, {Type::e4m3, "e4m3"}, {Type::e5m2, "e5m2"}};
  if (!kNames.contains(type)) refuse("the cudaDataType " + std::to_string(static_cast<int>(type)));
  return kNames.at(type);
}

Scalar scalar_at(In pointer, Type type, bool on_device) {
  require(pointer != nullptr);
  if (type == Type::bf16 || bytes_of(type) == 1) refuse("a scalar of type " + name_of(type));
  if (on_device) return {.address = pointer, .type = type};
  if (type == Type::f16) return {from_half(read_at<std::uint16_t>(pointer))};
  if (type == Type::i32) return {static_cast<double>(read_at<int>(pointer))};
  const auto part = [&](int index) {
    return real_type(type) == Type::f32 ? read_at<float>(pointer, index) : read_at<double>(pointer, index);
  };
  return {part(0), is_complex(type) ? part(1) : 0};
}

Scalar Handle::scalar(In pointer, Type type) const { return scalar_at(pointer, type, scalars_on_device != 0); }

Matrix matrix_of(In data, Type type, Operation operation, Size rows, Size columns, Size leading) {
  require(operation >= Operation::plain && operation <= Operation::conjugate_transpose && rows >= 0 && columns >= 0);
  require(leading >= std::max<Size>(1, operation == Operation::plain ? rows : columns));
  const Matrix stored{data, type, 1, leading, 0, false, operation == Operation::conjugate_transpose};
  return operation == Operation::plain ? stored : stored.transposed();
}

Matrix vector_of(In data, Type type, Size count, Size step) {
  return {static_cast<const char*>(data) + (step < 0 ? (1 - count) * step * bytes_of(type) : 0), type, step};
}

// Each library defines this, as the release of cuBLAS that it stands in for.
extern "C" const int kCublasVersion;

WARPSIM_BLAS_32(cublasCreate_v2, (Handle * *handle), {
  require(WARPSIM_RUNTIME(cudaFree)(nullptr) == cudaSuccess, Failure::Reason::no_handle);
  at(handle) = new Handle;
})
WARPSIM_BLAS_32(cublasDestroy_v2, (Handle * handle), delete &opened(handle))
WARPSIM_BLAS_32(cublasGetVersion_v2, (Handle* /*handle*/, int* version), at(version) = kCublasVersion)
WARPSIM_BLAS_32(cublasGetProperty, (int part, int* value), {
  require(part >= 0 && part <= 2);
  at(value) = part == 0 ? kCublasVersion / 10000 : part == 1 ? kCublasVersion / 100 % 100 : kCublasVersion % 100;
})
// The kernels need no workspace, use no atomics, and leave it to the GPU how many SMs they get.
WARPSIM_BLAS_32(cublasSetWorkspace_v2, (Handle * handle, Out /*workspace*/, std::size_t /*bytes*/), opened(handle))

#define WARPSIM_BLAS_SETTING(name, field, is_valid)                                    \
  WARPSIM_BLAS_32(cublasSet##name, (Handle * handle, decltype(Handle::field) value), { \
    Handle& own = opened(handle);                                                      \
    require(is_valid);                                                                 \
    own.field = value;                                                                 \
  })                                                                                   \
  WARPSIM_BLAS_32(cublasGet##name, (Handle * handle, decltype(Handle::field)* value), at(value) = opened(handle).field)

WARPSIM_BLAS_SETTING(Stream_v2, stream, true)
WARPSIM_BLAS_SETTING(PointerMode_v2, scalars_on_device, value == 0 || value == 1)
WARPSIM_BLAS_SETTING(MathMode, math_mode, value >= 0 && value < 32)
WARPSIM_BLAS_SETTING(AtomicsMode, atomics_mode, value == 0 || value == 1)
WARPSIM_BLAS_SETTING(SmCountTarget, sm_count_target, value >= 0)

#define WARPSIM_BLAS_COPIES(way)                                                                                   \
  WARPSIM_BLAS(cublas##way##Vector, (Int n, Int bytes, In x, Int incx, Out y, Int incy),                           \
               copy_matrix(1, n, bytes, x, incx, y, incy, nullptr))                                                \
  WARPSIM_BLAS(cublas##way##VectorAsync, (Int n, Int bytes, In x, Int incx, Out y, Int incy, cudaStream_t stream), \
               copy_matrix(1, n, bytes, x, incx, y, incy, &stream))                                                \
  WARPSIM_BLAS(cublas##way##Matrix, (Int m, Int n, Int bytes, In a, Int lda, Out b, Int ldb),                      \
               copy_matrix(m, n, bytes, a, lda, b, ldb, nullptr))                                                  \
  WARPSIM_BLAS(cublas##way##MatrixAsync,                                                                           \
               (Int m, Int n, Int bytes, In a, Int lda, Out b, Int ldb, cudaStream_t stream),                      \
               copy_matrix(m, n, bytes, a, lda, b, ldb, &stream))

WARPSIM_BLAS_COPIES(Set)
WARPSIM_BLAS_COPIES(Get)

extern "C" {

const char* cublasGetStatusName(int status) { return text_of(status).name; }
const char* cublasGetStatusString(int status) { return text_of(status).meaning; }
std::size_t cublasGetCudartVersion() { return static_cast<std::size_t>(kCublasVersion) / 10000 * 1000; }

const char* cublasLtGetStatusName(int status) { return text_of(status).name; }
const char* cublasLtGetStatusString(int status) { return text_of(status).meaning; }
std::size_t cublasLtGetCudartVersion() { return cublasGetCudartVersion(); }
std::size_t cublasLtGetVersion() { return kCublasVersion; }
int cublasLtGetProperty(int part, int* value) { return cublasGetProperty_entry::cublasGetProperty(part, value); }
int cublasLtCreate(Handle** handle) { return cublasCreate_v2_entry::cublasCreate_v2(handle); }
int cublasLtDestroy(Handle* handle) { return cublasDestroy_v2_entry::cublasDestroy_v2(handle); }
}

}  // namespace warpsim::blas
