// mma, mma.sp and wmma.mma: products of fragments in registers.
#include <algorithm>

#include "traces/exec/arithmetic/floating.h"
#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/tensor/matrix_forms.h"
#include "traces/exec/tensor/product.h"
#include "traces/exec/tensor/special_products.h"

namespace warpsim::exec {
namespace {

using ptx::MatrixRole;
using ptx::MatrixShape;

void run_product(Warp& warp, const Operation& op, LaneMask /*lanes*/) { op.kept<Product>().run(warp); }

// The types come in the order of the operands: D, A, B, C.
Product::Form typed_form(const Decoder& decoder) {
  return {.a = {decoder.type(1)}, .b = {decoder.type(2)}, .c = {decoder.type(3)}, .d = {decoder.type(0)}};
}

template <typename Layout>
void lay_out(Product::Form& form, MatrixShape shape, Layout layout) {
  form.a.layout = layout(shape, MatrixRole::a, form.a.type);
  form.b.layout = layout(shape, MatrixRole::b, form.b.type);
  form.c.layout = layout(shape, MatrixRole::accumulator, form.c.type);
  form.d.layout = layout(shape, MatrixRole::accumulator, form.d.type);
}

void bind_all(Decoder& decoder, Product::Form& form, unsigned padded = 0) {
  bind_registers(decoder, form.a, 1, false, padded);
  bind_registers(decoder, form.b, 2, false, padded);
  bind_registers(decoder, form.c, 3, false);
  bind_registers(decoder, form.d, 0, true);
}

Operation product_operation(Decoder& decoder, Product::Form form) {
  if (form.a.type != Type::f64)
    return {.handler = run_product, .extra = decoder.keep(Product(decoder, std::move(form)))};
  for (std::size_t index = 0; index < 4; ++index) type_among(decoder, {Type::f64}, index);
  return with_rounding(decoder, {.handler = multiply_doubles, .extra = decoder.keep(std::move(form))});
}

// .row or .col, for A and then for B.
std::array<bool, 2> take_column_major(Decoder& decoder) {
  std::vector<bool> columns;
  for (const std::string& modifier : decoder.instruction().modifiers) {
    if (modifier == "row" || modifier == "col") columns.push_back(decoder.take(modifier) && modifier == "col");
  }
  if (columns.size() != 2) decoder.refuse("it needs .row or .col for each factor");
  return {columns[0], columns[1]};
}

Operation decode_quad_pairs(Decoder& decoder, Product::Form form, u32 mode) {
  type_among(decoder, {Type::f16}, 2);
  for (const std::size_t index : {0, 3}) type_among(decoder, {Type::f16, Type::f32}, index);
  // Four products take the registers of one that is four times as large.
  form.a.layout = form.b.layout = ptx::mma_layout({8, 8, 16}, MatrixRole::a, Type::f16);
  for (Fragment* sums : {&form.c, &form.d})
    sums->layout = ptx::mma_layout({8, 32, 4}, MatrixRole::accumulator, sums->type);
  bind_all(decoder, form);
  const std::optional<unsigned> step = decoder.take_one_of({"step0", "step1", "step2", "step3"});
  const std::int64_t registers = step ? 3 << (2 * *step) : 0xff;
  return {.handler = multiply_quad_pairs, .extra = decoder.keep(std::move(form)), .offset = registers, .mode = mode};
}

// A is one or two tiles long, or up to four of f64.
bool mma_has(MatrixShape shape, const ptx::FragmentLayout& a, bool sparse) {
  const unsigned tiles = a.length / (4 * a.run);
  const unsigned most = shape.m == 8 ? 1 : a.element_bits == 64 ? 4 : 2;
  if (sparse && (shape.m != 16 || a.element_bits == 1 || a.element_bits == 64)) return false;
  return (shape.m == 8 || shape.m == 16) && shape.n == 8 && a.length % (4 * a.run) == 0 && std::has_single_bit(tiles) &&
         tiles <= most;
}

Operation decode_mma(Decoder& decoder) {
  const MatrixShape shape = take_shape(decoder);
  const bool sparse = decoder.take_one_of({"sp", "sp::ordered_metadata"}).has_value();
  expect_operands(decoder, sparse ? 6 : 4);
  const auto [column_a, column_b] = take_column_major(decoder);
  Product::Form form = typed_form(decoder);
  if (!sparse && shape == MatrixShape{8, 8, 4} && form.a.type == Type::f16) {
    return decode_quad_pairs(decoder, std::move(form), (column_a ? kColumnMajorA : 0) | (column_b ? 0 : kRowMajorB));
  }
  if (column_a || !column_b) decoder.refuse("this shape is only .row.col");
  lay_out(form, shape, ptx::mma_layout);
  if (sparse) form.a.layout.length /= 2;
  if (!mma_has(shape, form.a.layout, sparse)) decoder.refuse("there is no such shape for that type");
  if (sparse) form.sparsity = decode_sparsity(decoder, 4, form.a.layout);
  bind_all(decoder, form);
  return product_operation(decoder, std::move(form));
}

Operation decode_wmma(Decoder& decoder) {
  const MatrixShape shape = take_shape(decoder);
  expect_operands(decoder, 4);
  take_column_major(decoder);                                   // a fragment is the same whichever way it was loaded
  const bool halves = decoder.instruction().types.size() == 2;  // f16 factors go unnamed
  Product::Form form =
      halves ? Product::Form{{Type::f16}, {Type::f16}, {decoder.type(1)}, {decoder.type(0)}} : typed_form(decoder);
  if (!ptx::wmma_has(shape, MatrixRole::a, form.a.type)) decoder.refuse("there is no such shape for that type");
  lay_out(form, shape, ptx::wmma_layout);
  bind_all(decoder, form, halves ? ptx::kHalfFactorRegisters : 0);
  if (form.d.layout.lines_are_columns) std::swap(form.a, form.b);
  form.multiply = multiply_with_eigen;
  return product_operation(decoder, std::move(form));
}

const InstructionSet kMmaInstructions{
    {"mma", kMatrixGroup,
     "every shape, dense and .sp; .f16 .bf16 .tf32 .f64 .e4m3 .e5m2 .s8 .u8 .s4 .u4 .b1; .satfinite", decode_mma},
    {"wmma.mma", kMatrixGroup, "every shape; .f16 .bf16 .tf32 .f64 .s8 .u8 .s4 .u4 .b1; .satfinite", decode_wmma},
};

}  // namespace
}  // namespace warpsim::exec
