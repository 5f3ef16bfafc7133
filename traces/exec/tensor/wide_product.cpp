// The product of planes on the host's widest vectors. Eigen is fixed to the baseline, which is too slow for wgmma.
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

void multiply(const PlaneProduct& product, TileSums* sums) {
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
          // Not fused, as some hosts cannot.
          const auto dot = [&](const float* columns) HWY_ATTR {
            return a0 * hn::LoadDup128(floats, columns) + a1 * hn::LoadDup128(floats, columns + 8) +
                   a2 * hn::LoadDup128(floats, columns + 16) + a3 * hn::LoadDup128(floats, columns + 24);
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

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim::exec {

HWY_EXPORT(multiply);

void multiply_with_widest_vectors(const PlaneProduct& product, TileSums* sums) {
  HWY_DYNAMIC_DISPATCH(multiply)(product, sums);
}

}  // namespace warpsim::exec
#endif
