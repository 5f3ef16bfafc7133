// Tensor-core products, and the moves of their tiles.
#include <fmt/format.h>

#include "traces/base/number.h"
#include "traces/ptx/matrix_layout.h"
#include "traces/sass/instructions/accesses.h"
#include "traces/sass/instructions/float_operands.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;
using ptx::MatrixShape;

// "64x24x16", or "16816" for 16 by 8 by 16.
MatrixShape take_shape(Translator& t) {
  const std::string_view text = t.take_first();
  std::vector<std::string_view> sides = split(text, 'x');
  if (const std::size_t first = text.starts_with("16") ? 2 : 1; sides.size() == 1 && text.size() > first + 1)
    sides = {text.substr(0, first), text.substr(first, 1), text.substr(first + 1)};
  const auto side = [&](std::size_t index) {
    const unsigned length = sides.size() == 3 ? number_from<unsigned>(sides[index]).value_or(0) : 0;
    if (length == 0 || length > 256 || length % 4 != 0) throw Untranslatable(fmt::format("there is no shape {}", text));
    return length;
  };
  return {side(0), side(1), side(2)};
}

struct Product {
  bool sparse = false;
  MatrixShape shape;
  Text sum, a, b;  // types
  Text modifiers;

  // In each lane, for a matrix of so many elements.
  static unsigned registers(unsigned elements, const Text& type) {
    return std::max(elements * ptx::bits_of(ptx::type_named(type).value_or(ptx::Type::b32)) / (32 * kWarpSize), 1U);
  }
  [[nodiscard]] unsigned stored_depth() const { return sparse ? shape.k / 2 : shape.k; }
  [[nodiscard]] Text mnemonic() const {
    return fmt::format("{}.sync.aligned.m{}n{}k{}{}", sparse ? ".sp" : "", shape.m, shape.n, shape.k, modifiers);
  }
};

// The first letter of the opcode gives the kind of its factors.
Product take_product(Translator& t) {
  Product product{.sparse = t.take("SP"), .shape = take_shape(t)};
  const char kind = t.stem().front();
  if (kind == 'H' || kind == 'Q') {
    product.sum = t.take_required({"F16", "F32"});
    product.a = t.take_one_of({"BF16", "TF32", "E4M3", "E5M2"}, "f16");
    product.b = t.take_one_of({"E4M3", "E5M2"}, product.a);
  } else if (kind == 'I') {
    product.sum = "s32";
    for (Text* factor : {&product.a, &product.b}) *factor = t.take_required({"S8", "U8", "S4", "U4"});
    product.modifiers = t.pass_on("SAT", ".satfinite");
  } else if (kind == 'B') {
    product = {product.sparse, product.shape, "s32",
               "b1",           "b1",          "." + t.take_required({"AND", "XOR"}) + t.pass_on("POPC", ".popc")};
  } else {
    product = {product.sparse, product.shape, "f64", "f64", "f64", take_rounding(t)};
  }
  return product;
}

// Factors of fewer than 8 bits go through the 8-bit unit, several at a time.
void time_product(Translator& t, const Product& product, OpClass kind, unsigned rows) {
  const ptx::Type factor = ptx::type_named(product.a).value_or(ptx::Type::f16);
  t.time_as(kind, ptx::tensor_type(factor, ptx::type_named(product.sum).value_or(ptx::Type::f32)));
  t.op().amount = rows * product.shape.n * product.stored_depth() * std::min(ptx::bits_of(factor), 8U) / 8;
}

Text fragment_of(Translator& t, Operand first, unsigned registers, const Text& type, bool written) {
  if (type != "f64") return vector_of(written ? t.results(first, registers) : t.words(first, registers));
  std::vector<Text> pairs;
  for (unsigned distance = 0; distance < registers; distance += 2) {
    Operand pair = register_after(first, distance);
    pair.negated = first.negated;
    pair.absolute = first.absolute;
    pairs.push_back(written ? t.wide_result(pair) : float_value(t, pair, type));
  }
  return vector_of(pairs);
}

// Volta does a product in steps, each for two registers of the result.
void translate_product_step(Translator& t, const Product& product) {
  const Text addend_type = t.take_required({"F16", "F32"}),
             step = t.take_required({"STEP0", "STEP1", "STEP2", "STEP3"});
  const auto number = static_cast<unsigned>(step.back() - '0');
  const unsigned steps = product.sum == "f32" ? 4 : 2;
  if (number >= steps) throw Untranslatable("there is no such step");
  std::vector<Text> results(std::size_t{2} * steps, Text(kSink));
  std::ranges::copy(t.results(t.next(), 2), results.begin() + std::ptrdiff_t{2} * number);
  Text layouts, factors;
  for (int factor = 0; factor < 2; ++factor) {
    Operand operand = t.next();
    layouts += operand.take("ROW") ? ".row" : operand.take("COL") ? ".col" : "";
    factors += vector_of(t.words(operand, 2)) + ", ";
  }
  const std::vector<Text> pair = t.words(t.next(), 2);
  std::vector<Text> addends(addend_type == "f32" ? 8 : 4);
  for (std::size_t index = 0; index < addends.size(); ++index) addends[index] = pair[index % 2];
  time_product(t, product, OpClass::tensor, 4 * product.shape.m / steps);
  t.emit("mma{}{}.{}.{}.f16.f16.{} {}, {}{}", product.mnemonic(), layouts, step, product.sum, addend_type,
         vector_of(results), factors, vector_of(addends));
}

void translate_warp_product(Translator& t) {
  const Product product = take_product(t);
  const auto [m, n, k] = product.shape;
  if (product.a == "f16" && product.shape == MatrixShape{8, 8, 4}) return translate_product_step(t, product);
  const auto fragment = [&](unsigned elements, const Text& type, std::string_view layout, bool written = false) {
    Operand first = t.next();
    first.take(layout);
    return fragment_of(t, first, Product::registers(elements, type), type, written);
  };
  const Text d = fragment(m * n, product.sum, "", true), a = fragment(m * product.stored_depth(), product.a, "ROW");
  const Text b = fragment(k * n, product.b, "COL"), c = fragment(m * n, product.sum, "");
  Text sparsity;
  for (int operand = 0; product.sparse && operand < 2; ++operand) sparsity += ", " + t.word();
  time_product(t, product, OpClass::tensor, m);
  t.emit("mma{0}.row.col.{1}.{2}.{3}.{1} {4}, {5}, {6}, {7}{8}", product.mnemonic(), product.sum, product.a, product.b,
         d, a, b, c, sparsity);
}

void emit_group_product(Translator& t, const Product& product, const Operand& result) {
  constexpr unsigned kWarpRows = 16;
  const unsigned sum_registers = Product::registers(kWarpRows * product.shape.n, product.sum);
  const bool a_is_shared = t.next_is(Kind::descriptor);
  Operand a_registers = a_is_shared ? Operand{} : t.next();
  Operand descriptors = t.next(Kind::descriptor);
  const bool negates_a = std::exchange(a_registers.negated, false) || descriptors.take("negA");
  const Text a = a_is_shared ? t.wide(register_after(descriptors, 0)) : vector_of(t.words(a_registers, 4));
  Text operands = fmt::format("{}, {}", a, t.wide(register_after(descriptors, 2)));

  const Operand addend = t.next(Kind::reg);
  const std::vector<Text> addends = t.words(addend, sum_registers), sums = t.results(result, sum_registers);
  for (unsigned index = 0; !addend.is_fixed() && addend.number != result.number && index < sum_registers; ++index)
    t.emit("mov.b32 {}, {}", sums[index], addends[index]);
  Text adds = t.next_is(Kind::predicate) ? t.predicate() : "1";
  if (product.sparse) {
    operands += ", " + t.word();
    operands += ", " + (t.next_is(Kind::integer) ? t.word() : "0");
  }
  if (t.next_is(Kind::predicate)) adds = t.predicate();
  operands += ", " + (addend.is_fixed() ? "0" : adds);
  if (product.sum != "s32") operands += fmt::format(", {}, {}", negates_a ? -1 : 1, descriptors.take("negB") ? -1 : 1);
  if (product.a.ends_with("16") && a_is_shared) operands += descriptors.take("tnspA") ? ", 1" : ", 0";
  if (product.a.ends_with("16")) operands += descriptors.take("tnspB") ? ", 1" : ", 0";
  if (!descriptors.suffixes.empty())
    throw Untranslatable(fmt::format(".{} is not supported", descriptors.suffixes.front()));
  t.emit("wgmma.mma_async{}.{}.{}.{} {}, {}", product.mnemonic(), product.sum, product.a, product.b, vector_of(sums),
         operands);

  time_product(t, product, OpClass::tensor_async, kWarpRows);
  // The four warps share one read of B.
  const unsigned lines = product.shape.n / 4 * product.shape.k + (a_is_shared ? kWarpRows * product.stored_depth() : 0);
  t.op().offset = lines * ptx::bits_of(ptx::type_named(product.a).value_or(ptx::Type::f16)) / 8;
}

// gsb0 closes a group. A product with no result does only that.
void translate_group_product(Translator& t) {
  const Product product = take_product(t);
  const Operand result = t.next(Kind::reg);
  if (result.is_fixed()) {
    t.time_as(OpClass::commit_group, AsyncQueue::tensor);
    while (!t.next_is(Kind::name)) t.next();
  } else {
    emit_group_product(t, product, result);
  }
  if (!t.has_more()) return;
  if (t.next(Kind::name).name != "gsb0") throw Untranslatable("only the group scoreboard gsb0 is supported");
  t.op().control.commits = true;
  t.emit("wgmma.commit_group.sync.aligned");
}

void translate_warpgroup(Translator& t) {
  const Text kind = t.take_required({"ARRIVE", "WAIT", "DEPBAR"});
  if (kind == "wait") return t.time_as(OpClass::nop);  // for the arrivals, which the ARRIVE before it has gathered
  if (kind == "arrive") {
    t.time_as(OpClass::barrier, kWarpgroupBarrier);
    return t.emit("wgmma.fence.sync.aligned");
  }
  t.allow({"LE"});
  t.next(Kind::name);
  t.time_as(OpClass::wait_group, AsyncQueue::tensor);
  t.op().amount = static_cast<std::uint32_t>(t.immediate());
}

void translate_tile_move(Translator& t) {
  t.take_required({"16"});
  const Text form = t.take_required({"M88", "MT88"}) == "mt88" ? ".sync.aligned.m8n8.trans" : ".sync.aligned.m8n8";
  if (t.stem() == "MOVM") {
    const Text result = t.result();
    return t.emit("movmatrix{}.b16 {}, {}", form, result, t.word());
  }
  const auto count = static_cast<unsigned>(t.take_one_of({"2", "4"}, "1").front() - '0');
  const bool loads = t.stem() == "LDSM";
  const auto tiles = [&] { return vector_of(loads ? t.results(t.next(), count) : t.words(t.next(), count)); };
  const Text first = loads ? tiles() : next_address(t, "shared");
  t.emit("{}matrix{}.x{}.shared.b16 {}, {}", loads ? "ld" : "st", form, count, first,
         loads ? next_address(t, "shared") : tiles());
}

const Rules kTensorRules{
    {"HMMA IMMA BMMA DMMA QMMA", translate_warp_product},
    {"HGMMA IGMMA QGMMA BGMMA", translate_group_product},
    {"WARPGROUP", translate_warpgroup},
    {"LDSM STSM MOVM", translate_tile_move},
};

}  // namespace
}  // namespace warpsim::sass
