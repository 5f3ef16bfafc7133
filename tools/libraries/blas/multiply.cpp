#include "tools/libraries/blas/multiply.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <optional>
#include <string_view>

extern "C" const char gemv_fatbin[];
extern "C" const char plain_gemm_fatbin[];
extern "C" const char mma_gemm_fatbin[];
extern "C" const char wgmma_gemm_fatbin[];

namespace warpsim::blas {
namespace {

constexpr int kMostGemvColumns = 4;

bool is_zero(const Scalar& scalar) { return scalar.address == nullptr && scalar.real == 0 && scalar.imaginary == 0; }
bool is_8_bit_float(Type type) { return type == Type::e4m3 || type == Type::e5m2; }

// The same product with D transposed.
Product transposed(Product product) {
  std::swap(product.a, product.b);
  std::swap(product.m, product.n);
  for (Matrix* matrix : {&product.c, &product.d, &product.bias, &product.saved}) *matrix = matrix->transposed();
  return product;
}

Size tiles_of(const Product& product, int rows, int columns) {
  return blocks_for(product.m, rows) * blocks_for(product.n, columns) * product.batches;
}

// Tensor cores round a float to TF32, which the caller must have allowed. NVIDIA_TF32_OVERRIDE=0 forbids it again.
bool suits_tensor_cores(const Product& product, Compute compute) {
  const Type type = product.a.type;
  const auto has_lines = [](const Matrix& matrix) { return matrix.row_step == 1 || matrix.column_step == 1; };
  if (product.k == 0 || !has_lines(product.a) || !has_lines(product.b)) return false;
  if (type == Type::i8) return product.d.type == Type::i32 && product.a.column_step == 1 && product.b.column_step == 1;
  if (type != Type::f32) return type == Type::f16 || type == Type::bf16;
  const char* const override = std::getenv("NVIDIA_TF32_OVERRIDE");
  return compute >= Compute::f32_fast_f16 && compute <= Compute::f32_fast_tf32 &&
         (override == nullptr || std::string_view(override) != "0");
}

// Describes A or B to Hopper's copy engine, if that can read it.
std::optional<TensorMap> tensor_map_of(const Product& product, const Matrix& matrix, int rows) {
  const bool along_k = matrix.column_step == 1;
  const Size bytes = bytes_of(matrix.type), line = (along_k ? matrix.row_step : matrix.column_step) * bytes;
  const Size batch = matrix.batch_step * bytes;
  constexpr Size kLargestStep = Size{1} << 39;
  if (matrix.is_list || bytes == 1 || (bytes == 4 && !along_k) || line <= 0 || batch < 0 ||
      std::max(line, batch) > kLargestStep || (reinterpret_cast<Size>(matrix.data) | line | batch) % 16 != 0) {
    return std::nullopt;
  }

  // The numbers are those of cuTensorMapEncodeTiled's enumerations.
  constexpr int kHalf = 6, kBFloat = 9, kTf32 = 11, kSwizzle128 = 3, kPromote128 = 2, kFirstVersion = 12000;
  using Encode = int(TensorMap*, int, int, In, const Size*, const Size*, const int*, const int*, int, int, int, int);
  using Find = cudaError_t(const char*, Encode**, unsigned, unsigned long long, void*);
  Encode* encode = nullptr;
  check(runtime_function<Find>("cudaGetDriverEntryPointByVersion")("cuTensorMapEncodeTiled", &encode, kFirstVersion, 0,
                                                                   nullptr));
  const std::array<Size, 3> sizes{along_k ? product.k : rows, along_k ? rows : product.k,
                                  batch == 0 ? 1 : product.batches};
  const std::array<Size, 2> steps{line, batch == 0 ? line : batch};
  const std::array box{kHopperBoxBytes / static_cast<int>(bytes), kHopperBoxRows, 1}, every{1, 1, 1};
  const int element = matrix.type == Type::f16 ? kHalf : matrix.type == Type::bf16 ? kBFloat : kTf32;
  TensorMap map{};
  const int code = encode(&map, element, 3, matrix.data, sizes.data(), steps.data(), box.data(), every.data(), 0,
                          kSwizzle128, kPromote128, 0);
  return code == 0 ? std::optional(map) : std::nullopt;
}

// Gives false if this GPU has no tensor cores that the kernels can use.
bool multiply_on_tensor_cores(const Product& product, cudaStream_t stream) {
  const int generation = device_attribute(cudaDevAttrComputeCapabilityMajor);
  const int shared_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const std::string type = product.a.type == Type::f32 ? "tf32" : name_of(product.a.type);
  if (generation == 9 && shared_bytes >= kHopperSharedBytes) {
    const std::optional<TensorMap> a = tensor_map_of(product, product.a, product.m);
    const std::optional<TensorMap> b = tensor_map_of(product, product.b, product.n);
    if (a && b) {
      static const auto* const kKernels = new Kernels(wgmma_gemm_fatbin, "stand_in_cublas_wgmma_",
                                                      {"f16_128", "f16_256", "bf16_128", "bf16_256", "tf32_128"});
      // A tall tile reads less for each product, but takes twice as long. It is used unless it leaves more SMs idle.
      const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
      const auto waves = [&](int rows) { return blocks_for(tiles_of(product, rows, kHopperColumns), sms); };
      const int rows = type != "tf32" && 7 * waves(256) <= 4 * waves(128) ? 256 : 128;
      kKernels->launch(type + "_" + std::to_string(rows),
                       {tiles_of(product, rows, kHopperColumns), kHopperThreads, stream, kHopperSharedBytes}, product,
                       *a, *b);
      return true;
    }
  }
  if (generation < 8 || shared_bytes < kTensorSharedBytes) return false;
  static const auto* const kKernels =
      new Kernels(mma_gemm_fatbin, "stand_in_cublas_mma_", {"f16", "bf16", "tf32", "i8"});
  kKernels->launch(type, {tiles_of(product, kTensorTile, kTensorTile), kTensorThreads, stream, kTensorSharedBytes},
                   product);
  return true;
}

void multiply_by_vectors(const Product& product, cudaStream_t stream) {
  static const auto* const kKernels =
      new Kernels(gemv_fatbin, "stand_in_cublas_gemv_", {"f32", "f64", "c32", "c64", "f16", "bf16"});
  const int rows = product.a.column_step == 1 ? kGemvWarps : 32;
  kKernels->launch(name_of(product.a.type), {tiles_of(product, rows, 1), kGemvThreads, stream}, product);
}

void multiply_plainly(const Product& product, cudaStream_t stream) {
  static const auto* const kKernels =
      new Kernels(plain_gemm_fatbin, "stand_in_cublas_gemm_", {"f32", "f64", "c32", "c64", "narrow", "i8"});
  const bool is_narrow = bytes_of(product.a.type) < 4 && product.d.type != Type::i32;
  kKernels->launch(is_narrow ? "narrow" : name_of(product.a.type),
                   {tiles_of(product, kPlainTile, kPlainTile), kPlainThreads, stream}, product);
}

}  // namespace

Type scale_type(Compute compute, Type result) {
  switch (compute) {
    case Compute::f16:
    case Compute::f16_pedantic:
      return Type::f16;
    case Compute::i32:
    case Compute::i32_pedantic:
      return Type::i32;
    case Compute::f64:
    case Compute::f64_pedantic:
    case Compute::f64_emulated:
      return is_complex(result) ? Type::c64 : Type::f64;
    case Compute::f32:
    case Compute::f32_pedantic:
    case Compute::f32_fast_f16:
    case Compute::f32_fast_bf16:
    case Compute::f32_fast_tf32:
    case Compute::f32_emulated:
      return is_complex(result) ? Type::c32 : Type::f32;
  }
  refuse("the compute type " + std::to_string(static_cast<int>(compute)));
}

void check_types(const Product& product, Compute compute) {
  const Type a = product.a.type, b = product.b.type, d = product.d.type, scale = scale_type(compute, d);
  bool fits = a == d && d == scale && scale != Type::i32;
  if (scale == Type::i32) fits = a == Type::i8 && d == Type::i32;
  if (scale == Type::f32 && bytes_of(a) == 2) fits = wide_type(a) == Type::f32 && (d == a || d == Type::f32);
  if (scale == Type::f32 && a == Type::i8) fits = d == Type::f32;
  if (scale == Type::f32 && is_8_bit_float(a)) fits = wide_type(d) == Type::f32;
  if (!fits || (a != b && !(is_8_bit_float(a) && is_8_bit_float(b))) || wide_type(product.c.type) != wide_type(d)) {
    refuse("A of " + name_of(a) + ", B of " + name_of(b) + " and a result of " + name_of(d) + ", computed in " +
           name_of(scale) + ",");
  }
}

void multiply(Product product, Compute compute, cudaStream_t stream) {
  check_types(product, compute);
  if (product.m == 0 || product.n == 0 || product.batches == 0) return;
  if (is_zero(product.alpha)) product.k = 0;
  require(product.d.data != nullptr && (product.c.data != nullptr || is_zero(product.beta)));
  require(product.k == 0 || (product.a.data != nullptr && product.b.data != nullptr));
  if (product.batches == 1) product.a.batch_step = product.b.batch_step = 0;

  if (std::min(product.m, product.n) <= kMostGemvColumns && bytes_of(product.a.type) > 1 && product.k > 1)
    return multiply_by_vectors(product.n <= product.m ? product : transposed(product), stream);
  if (product.d.row_step != 1) product = transposed(product);  // the kernels write along columns
  if (!suits_tensor_cores(product, compute) || !multiply_on_tensor_cores(product, stream))
    multiply_plainly(product, stream);
}

int narrow(Size size) {
  require(size >= 0);
  if (size > INT_MAX / 2) refuse("a size of " + std::to_string(size));
  return static_cast<int>(size);
}

}  // namespace warpsim::blas
