#include "traces/exec/tensor/special_products.h"

#include <Eigen/Core>

#include "traces/exec/tensor/product.h"

namespace warpsim::exec {
namespace {

using Doubles = Eigen::Matrix<double, 16, 16, Eigen::RowMajor>;

// Calls visit(the register's value, its line, its position) for every element.
template <typename Visit>
void for_each_double(const Warp& warp, const Fragment& fragment, Visit visit) {
  for (unsigned element = 0; element < fragment.slots.size(); ++element) {
    auto* row = warp.row<double>(fragment.slots[element]);
    const auto [line, position] = fragment.layout.place(0, element);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      visit(row[lane], line + lane / 4, position + lane % 4 * fragment.layout.run);
  }
}

void fused_chains(const Warp& warp, const Product::Form& form) {
  Doubles a;
  Doubles b;
  Doubles sums;
  for_each_double(warp, form.a, [&](double value, unsigned m, unsigned k) { a(m, k) = value; });
  for_each_double(warp, form.b, [&](double value, unsigned n, unsigned k) { b(k, n) = value; });
  for_each_double(warp, form.c, [&](double value, unsigned m, unsigned n) { sums(m, n) = value; });
  for (unsigned k = 0; k < form.a.layout.length; ++k) {
    for (unsigned m = 0; m < form.a.layout.lines; ++m) {
#pragma omp simd
      for (unsigned n = 0; n < kTileLines; ++n) sums(m, n) = std::fma(a(m, k), b(k, n), sums(m, n));
    }
  }
  for_each_double(warp, form.d, [&](double& value, unsigned m, unsigned n) { value = canonical(sums(m, n)); });
}

float element_of(const Warp& warp, const Fragment& fragment, unsigned lane, unsigned element) {
  if (fragment.type == ptx::Type::f32) return warp.row<float>(fragment.slots[element])[lane];
  return widen<Half>(warp.row<u32>(fragment.slots[element / 2])[lane] >> (element % 2 * 16));
}

void set_element(const Warp& warp, const Fragment& fragment, unsigned lane, unsigned element, float value) {
  if (fragment.type == ptx::Type::f32) {
    warp.row<float>(fragment.slots[element])[lane] = canonical(value);
  } else {
    u32& pair = warp.row<u32>(fragment.slots[element / 2])[lane];
    pair = element % 2 == 0 ? narrow<Half>(value) : pair | narrow<Half>(value) << 16;
  }
}

// `member` counts the eight lanes of a quad pair.
float& sum_of(Eigen::Matrix<float, 8, 8>& sums, const Fragment& fragment, unsigned member, unsigned element) {
  if (fragment.type == ptx::Type::f16) return sums(member, element);
  return sums((member & 5) + (element & 2), (element & 5) + (member & 2));
}

void multiply_quad_pair(const Warp& warp, const Product::Form& form, Mode mode, unsigned pair) {
  const auto lane_of = [pair](unsigned member) { return member / 4 * 16 + pair * 4 + member % 4; };
  Eigen::Matrix<float, 8, 4> a;
  Eigen::Matrix<float, 8, 4> b;
  Eigen::Matrix<float, 8, 8> sums;
  for (unsigned member = 0; member < 8; ++member) {
    for (unsigned element = 0; element < 4; ++element) {
      const auto place = [&](auto& factor, bool across) -> float& {
        return across ? factor(member / 4 * 4 + element, member % 4) : factor(member, element);
      };
      place(a, mode.has(kColumnMajorA)) = element_of(warp, form.a, lane_of(member), element);
      place(b, mode.has(kRowMajorB)) = element_of(warp, form.b, lane_of(member), element);
    }
    for (unsigned element = 0; element < 8; ++element) {
      sum_of(sums, form.c, member, element) = element_of(warp, form.c, lane_of(member), element);
    }
  }
  sums += a.lazyProduct(b.transpose());
  for (unsigned member = 0; member < 8; ++member) {
    for (unsigned element = 0; element < 8; ++element) {
      set_element(warp, form.d, lane_of(member), element, sum_of(sums, form.d, member, element));
    }
  }
}

}  // namespace

void multiply_doubles(Warp& warp, const Operation& op, LaneMask /*lanes*/) {
  vectorised<fused_chains>()(warp, op.kept<Product::Form>());
}

void multiply_quad_pairs(Warp& warp, const Operation& op, LaneMask /*lanes*/) {
  for (unsigned pair = 0; pair < 4; ++pair) multiply_quad_pair(warp, op.kept<Product::Form>(), Mode{op.mode}, pair);
}

}  // namespace warpsim::exec
