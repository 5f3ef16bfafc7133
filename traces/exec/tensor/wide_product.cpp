// Planes and their product on the host's widest vectors. Eigen is fixed to the baseline, which is too slow for wgmma.
#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/tensor/planes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/exec/tensor/wide_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;

// Each lane gets step kStep of its own line of A. Vectors are whole lines, except on a host with none.
template <int kStep>
HWY_INLINE auto step_of_a(const Plane& a, std::size_t lane) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Floats(), a.values[lane / 4 * 4 + kStep]);
#else
  return hn::Broadcast<kStep>(hn::Load(Floats(), &a.values[lane]));
#endif
}

template <bool kExact, typename Vector>
HWY_INLINE Vector add_product(Vector sum, Vector a, const float* columns) {
  const Vector b = hn::LoadDup128(Floats(), columns);
  return kExact ? hn::MulAdd(a, b, sum) : sum + a * b;
}

template <bool kExact>
void multiply_planes(const PlaneProduct& product, TileSums* sums) {
  const Floats floats;
  for (unsigned b_group = 0; b_group < product.b_groups; ++b_group) {
    for (unsigned a_group = 0; a_group < product.a_groups; ++a_group, ++sums) {
      const Plane* a = product.a + std::size_t{a_group} * product.depth;
      const Plane* b = product.b + std::size_t{b_group} * product.depth;
      for (std::size_t lane = 0; lane < kWarpSize; lane += hn::Lanes(floats)) {
        auto even = hn::Zero(floats);
        auto odd = hn::Zero(floats);
        for (unsigned plane = 0; plane < product.depth; ++plane) {
          const auto a0 = step_of_a<0>(a[plane], lane);
          const auto a1 = step_of_a<1>(a[plane], lane);
          const auto a2 = step_of_a<2>(a[plane], lane);
          const auto a3 = step_of_a<3>(a[plane], lane);
          const auto dot = [&](const float* columns) HWY_ATTR {
            const auto first_two = add_product<kExact>(a0 * hn::LoadDup128(floats, columns), a1, columns + 8);
            return add_product<kExact>(add_product<kExact>(first_two, a2, columns + 16), a3, columns + 24);
          };
          even += dot(&b[plane].values[lane % 4]);
          odd += dot(&b[plane].values[lane % 4 + 4]);
        }
        hn::Store(even, floats, &sums->even.values[lane]);
        hn::Store(odd, floats, &sums->odd.values[lane]);
      }
    }
  }
}

void multiply(const PlaneProduct& product, TileSums* sums) {
  (product.exact ? multiply_planes<true> : multiply_planes<false>)(product, sums);
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
void unpack_a_halves(const Tile& tile, Plane* planes) {
  const hn::Rebind<u32, Floats> words;
  const hn::Rebind<u16, Floats> shorts;
  const hn::Rebind<hwy::float16_t, Floats> halves;
  for (std::size_t lane = 0; lane < kWarpSize; lane += hn::Lanes(words)) {
    const auto pairs = hn::Load(words, &tile.words[lane]);
    hn::Store(hn::PromoteTo(Floats(), hn::BitCast(halves, hn::TruncateTo(shorts, pairs))), Floats(),
              &planes[0].values[lane]);
    hn::Store(hn::PromoteTo(Floats(), hn::BitCast(halves, hn::TruncateTo(shorts, hn::ShiftRight<16>(pairs)))), Floats(),
              &planes[1].values[lane]);
  }
}

// With its even lines put first, each line of the transposed tile is one step of a plane.
[[gnu::flatten]] void unpack_b_halves(const Tile& tile, Plane* planes) {
  const hn::FixedTag<float, kTileLines> floats;
  const hn::FixedTag<hwy::float16_t, kTileLines> halves;
  Tile sorted;
#pragma GCC unroll 8
  for (std::size_t line = 0; line < kTileLines; ++line)
    std::memcpy(sorted.line(line % 2 * 4 + line / 2), tile.line(line), kTileLineBytes);
  const Tile steps = transposed(sorted);
#pragma GCC unroll 8
  for (std::size_t step = 0; step < kTileLines; ++step) {
    const auto line = hn::Load(halves, reinterpret_cast<const hwy::float16_t*>(steps.line(step)));
    hn::Store(hn::PromoteTo(floats, line), floats, &planes[step % 2].values[step / 2 * kTileLines]);
  }
}

Unpack pick_half_unpacker(bool is_b) { return is_b ? unpack_b_halves : unpack_a_halves; }
#else
Unpack pick_half_unpacker(bool /*is_b*/) { return nullptr; }
#endif

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim::exec {

Unpack half_unpacker(bool is_b) { return WARPSIM_WIDEST_COPY(host_vectors(), pick_half_unpacker)(is_b); }

void multiply_with_widest_vectors(const PlaneProduct& product, TileSums* sums) {
  WARPSIM_WIDEST_COPY(host_vectors(), multiply)(product, sums);
}

}  // namespace warpsim::exec
#endif
