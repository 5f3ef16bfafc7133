#include "traces/exec/tensor/special_products.h"

#include <Eigen/Core>

#include "traces/exec/memory/copy_bytes.h"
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

using LaneFloats = std::array<float, kWarpSize>;

LaneFloats elements_of(const Warp& warp, const Fragment& fragment, unsigned element) {
  if (fragment.type == ptx::Type::f32) return load_as<LaneFloats>(warp.row<float>(fragment.slots[element]));
  const u32* const pairs = warp.row<u32>(fragment.slots[element / 2]);
  LaneFloats values;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) values[lane] = widen<Half>(pairs[lane] >> (element % 2 * 16));
  return values;
}

// A quad pair is lanes 4n to 4n + 3 and the four that are 16 later. Its members count those eight.
constexpr unsigned member_of(unsigned lane) { return lane / 16 * 4 + lane % 4; }
constexpr unsigned lane_of(unsigned member, unsigned neighbour) {
  return member / 4 * 16 + (neighbour & 12) + member % 4;
}

// By k, and then by the lane whose member number is the row of A, or the column of B.
std::array<LaneFloats, 4> factor_of(const Warp& warp, const Fragment& fragment, bool across) {
  std::array<LaneFloats, 4> held, turned;
  for (unsigned element = 0; element < 4; ++element) held[element] = elements_of(warp, fragment, element);
  if (!across) return held;
  for (unsigned k = 0; k < 4; ++k) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) turned[k][lane] = held[lane % 4][(lane & ~3U) + k];
  }
  return turned;
}

// Where an element of a lane's sums is in its quad pair's 8 by 8.
std::pair<unsigned, unsigned> place_of_sum(ptx::Type type, unsigned member, unsigned element) {
  if (type == ptx::Type::f16) return {member, element};
  return {(member & 5) + (element & 2), (element & 5) + (member & 2)};
}

LaneFloats addends_for(const Warp& warp, const Product::Form& form, unsigned element) {
  if (form.c.type == form.d.type) return elements_of(warp, form.c, element);
  LaneFloats addends;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    // The two layouts differ by a swap of bits, which undoes itself.
    const auto [member, other] = place_of_sum(ptx::Type::f32, member_of(lane), element);
    addends[lane] = elements_of(warp, form.c, other)[lane_of(member, lane)];
  }
  return addends;
}

void quad_pair_products(const Warp& warp, const Operation& op) {
  const auto& form = op.kept<Product::Form>();
  const std::array<LaneFloats, 4> a = factor_of(warp, form.a, Mode{op.mode}.has(kColumnMajorA));
  const std::array<LaneFloats, 4> b = factor_of(warp, form.b, Mode{op.mode}.has(kRowMajorB));
  const bool in_halves = form.d.type == ptx::Type::f16;
  const unsigned wanted = static_cast<unsigned>(op.offset) & ((1U << form.d.slots.size()) - 1);
  std::array<LaneFloats, 8> sums;
  for (unsigned element = 0; element < sums.size(); ++element) {
    if ((wanted >> (in_halves ? element / 2 : element) & 1) == 0) continue;
    sums[element] = addends_for(warp, form, element);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto [row, column] = place_of_sum(form.d.type, member_of(lane), element);
      float product = 0;
      for (unsigned k = 0; k < 4; ++k) product += a[k][lane_of(row, lane)] * b[k][lane_of(column, lane)];
      sums[element][lane] += product;
    }
  }
  for_each_bit(wanted, [&](std::size_t reg) {
    u32* const result = warp.row<u32>(form.d.slots[reg]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      result[lane] = in_halves ? narrow<Half>(sums[2 * reg][lane]) | narrow<Half>(sums[2 * reg + 1][lane]) << 16
                               : raw(canonical(sums[reg][lane]));
    }
  });
}

}  // namespace

void multiply_doubles(Warp& warp, const Operation& op, LaneMask /*lanes*/) {
  vectorised<fused_chains>()(warp, op.kept<Product::Form>());
}

void multiply_quad_pairs(Warp& warp, const Operation& op, LaneMask /*lanes*/) {
  vectorised<quad_pair_products>()(warp, op);
}

}  // namespace warpsim::exec
