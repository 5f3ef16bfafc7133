// A cuBLAS handle, and how the arguments of cuBLAS's calls become those of the kernels. The stand-in declares the
// library's enumerations itself, as numbers, so that it builds without cuBLAS's headers.
#pragma once

#include "tools/libraries/blas/arguments.h"
#include "tools/libraries/common/runtime.h"

// Defines an entry point, and its form with 64-bit sizes. Its parameters call the type of a size `Int`.
#define WARPSIM_BLAS_AS(name, Size, parameters, ...)    \
  namespace name##_entry {                              \
    using Int = Size;                                   \
    extern "C" int name parameters {                    \
      return kCublas.call(#name, [&] { __VA_ARGS__; }); \
    }                                                   \
  }
#define WARPSIM_BLAS_32(name, ...) WARPSIM_BLAS_AS(name, int, __VA_ARGS__)
#define WARPSIM_BLAS(name, ...) WARPSIM_BLAS_32(name, __VA_ARGS__) WARPSIM_BLAS_AS(name##_64, std::int64_t, __VA_ARGS__)

namespace warpsim::blas {

using namespace libraries;
using Size = std::int64_t;
using In = const void*;
using Out = void*;

inline constexpr Library kCublas{"cuBLAS", {1, 7, 15, 3, 13, 7}};

enum class Operation : int { plain, transpose, conjugate_transpose };

// cublasComputeType_t
enum class Compute : int {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f32_pedantic = 69,
  f64 = 70,
  f64_pedantic = 71,
  i32 = 72,
  i32_pedantic = 73,
  f32_fast_f16 = 74,
  f32_fast_bf16 = 75,
  f32_fast_tf32 = 77,
  f32_emulated = 78,
  f64_emulated = 79,
};

struct Handle {
  cudaStream_t stream = nullptr;
  int scalars_on_device = 0, math_mode = 0, atomics_mode = 0, sm_count_target = 0;

  // alpha or beta, wherever the handle's pointer mode says that it is.
  [[nodiscard]] Scalar scalar(In pointer, Type type) const;
};

inline Handle& opened(Handle* handle) {
  require(handle != nullptr, Failure::Reason::no_handle);
  return *handle;
}

inline bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
inline Type real_type(Type type) { return type == Type::c32 ? Type::f32 : type == Type::c64 ? Type::f64 : type; }
// The type in which elements are computed.
inline Type wide_type(Type type) { return type == Type::f16 || type == Type::bf16 ? Type::f32 : type; }
// As in the names of kernels. A type that the stand-in lacks is refused.
std::string name_of(Type type);

Scalar scalar_at(In pointer, Type type, bool on_device);
// op(M), for a matrix M that is stored by columns. The result has the given size.
Matrix matrix_of(In data, Type type, Operation operation, Size rows, Size columns, Size leading);
// As in BLAS, a negative step walks from the far end.
Matrix vector_of(In data, Type type, Size count, Size step);

}  // namespace warpsim::blas
