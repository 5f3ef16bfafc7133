// cuBLASLt's product, with its epilogues.
#include <algorithm>

#include "tools/libraries/blas/lt_descriptors.h"
#include "tools/libraries/blas/multiply.h"

namespace warpsim::blas {
namespace {

// The bits of cublasLtEpilogue_t.
constexpr int kNoEpilogue = 1, kRelu = 2, kBias = 4, kGelu = 32, kGeluGradient = 64, kSaved = 128;

struct Heuristic {
  std::array<std::uint64_t, 8> algorithm{};
  std::size_t workspace_bytes = 0;
  int status = 0;
  float waves = 1;
  std::array<int, 4> reserved{};
};

struct Layouts {
  const Layout &a, &b, &c, &d;
};

// op(M), which must have the given size.
Matrix laid_out(const Layout& layout, Operation operation, Size rows, Size columns, int batches) {
  if (layout.by_rows != 0 && layout.by_rows != 1) refuse("a tiled order of elements");
  if (layout.plane_offset != 0) refuse("planar complex numbers");
  require(operation == Operation::plain ? layout.rows == rows && layout.columns == columns
                                        : layout.rows == columns && layout.columns == rows);
  require(layout.batches == batches || layout.batches == 1);
  Matrix matrix = layout.by_rows == 0
                      ? matrix_of(nullptr, layout.type, operation, rows, columns, layout.leading)
                      : matrix_of(nullptr, layout.type, operation, columns, rows, layout.leading).transposed();
  matrix.batch_step = layout.batches == 1 ? 0 : layout.batch_step;
  matrix.is_list = layout.is_list != 0;
  return matrix;
}

void add_epilogue(Product& product, const Matmul& matmul) {
  const Type result = product.d.type;
  const auto chosen = [&](int type) {
    const Type own = type < 0 ? result : static_cast<Type>(type);
    if (wide_type(own) != wide_type(result)) refuse("an epilogue of type " + name_of(own));
    return own;
  };
  const int rest = matmul.epilogue & ~kBias;
  const bool is_gelu = rest == kGelu || rest == (kGelu | kSaved) || matmul.epilogue == (kGeluGradient | kSaved);
  const bool is_known = matmul.epilogue == kNoEpilogue || matmul.epilogue == kBias ||
                        (rest == kRelu && !is_complex(result)) || (is_gelu && wide_type(result) == Type::f32);
  if (!is_known) refuse("epilogue " + std::to_string(matmul.epilogue) + " on " + name_of(result));
  if (rest == kRelu) product.activation = Activation::relu;
  if (is_gelu) product.activation = (rest & kGelu) != 0 ? Activation::gelu : Activation::gelu_gradient;
  if ((matmul.epilogue & kBias) != 0)
    product.bias = {matmul.bias, chosen(matmul.bias_type), 1, 0, matmul.bias_batch_step};
  if ((matmul.epilogue & kSaved) != 0)
    product.saved = {matmul.saved, chosen(matmul.saved_type), 1, matmul.saved_leading, matmul.saved_batch_step};
}

// All of a product but its matrices' addresses, alpha and beta. What the kernels cannot do is refused.
Product described(const Matmul& matmul, const Layouts& layouts) {
  const auto is_set = [](auto value) { return value != decltype(value){}; };
  if (matmul.pointer_mode > 1) refuse("a vector for alpha");
  if (matmul.op_c != Operation::plain || matmul.fill_mode != Matmul{}.fill_mode) refuse("a transposed or triangular C");
  if (std::ranges::any_of(matmul.scale_modes, is_set)) refuse("scales for rows or blocks");
  if (std::ranges::any_of(matmul.other_scales, is_set)) refuse("a scale or an amax for C or D");

  const Size m = layouts.d.rows, n = layouts.d.columns;
  const Size k = matmul.op_a == Operation::plain ? layouts.a.columns : layouts.a.rows;
  const int batches = narrow(layouts.d.batches);
  Product product{.a = laid_out(layouts.a, matmul.op_a, m, k, batches),
                  .b = laid_out(layouts.b, matmul.op_b, k, n, batches).transposed(),
                  .c = laid_out(layouts.c, Operation::plain, m, n, batches),
                  .d = laid_out(layouts.d, Operation::plain, m, n, batches),
                  .m = narrow(m),
                  .n = narrow(n),
                  .k = narrow(k),
                  .batches = batches,
                  .a_scale = matmul.a_scale,
                  .b_scale = matmul.b_scale};
  check_types(product, matmul.compute);
  if (matmul.scale != scale_type(matmul.compute, product.d.type)) refuse("a scale of type " + name_of(matmul.scale));
  if ((matmul.a_scale != nullptr || matmul.b_scale != nullptr) && matmul.scale != Type::f32)
    refuse("scales for A and B of type " + name_of(product.a.type));
  add_epilogue(product, matmul);
  return product;
}

}  // namespace

WARPSIM_BLAS_32(
    cublasLtMatmul,
    (Handle * handle, const Matmul* descriptor, In alpha, In a, const Layout* of_a, In b, const Layout* of_b, In beta,
     In c, const Layout* of_c, Out d, const Layout* of_d, In /*algorithm*/, Out /*workspace*/,
     std::size_t /*workspace_bytes*/, cudaStream_t stream),
    {
      opened(handle);
      const Matmul& matmul = at(descriptor);
      Product product = described(matmul, {at(of_a), at(of_b), at(of_c == nullptr ? of_d : of_c), at(of_d)});
      require((matmul.epilogue & kBias) == 0 || matmul.bias != nullptr);
      require((matmul.epilogue & kSaved) == 0 || (matmul.saved != nullptr && matmul.saved_leading >= product.m));
      product.a.data = a;
      product.b.data = b;
      product.c.data = c;
      product.d.data = d;
      product.alpha = scalar_at(alpha, matmul.scale, matmul.pointer_mode != 0);
      product.beta = scalar_at(beta, matmul.scale, matmul.pointer_mode != 0);
      multiply(product, matmul.compute, stream);
    })

// There is one algorithm: to choose a kernel when the product is made.
WARPSIM_BLAS_32(cublasLtMatmulAlgoGetHeuristic,
                (Handle * handle, const Matmul* matmul, const Layout* a, const Layout* b, const Layout* c,
                 const Layout* d, const Preference* /*preference*/, int wanted, Heuristic* results, int* found),
                {
                  opened(handle);
                  at(found) = 0;
                  require(wanted > 0);
                  described(at(matmul), {at(a), at(b), at(c), at(d)});
                  at(results) = {};
                  *found = 1;
                })

WARPSIM_BLAS_32(cublasLtMatmulAlgoCheck,
                (Handle * handle, const Matmul* matmul, const Layout* a, const Layout* b, const Layout* c,
                 const Layout* d, In /*algorithm*/, Heuristic* result),
                {
                  opened(handle);
                  described(at(matmul), {at(a), at(b), at(c), at(d)});
                  at(result) = {.algorithm = at(result).algorithm};
                })

}  // namespace warpsim::blas
