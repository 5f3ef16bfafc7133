// A row of 32 lanes as a few host vectors. Highway includes this once for each instruction set.
#if defined(WARPSIM_ROW_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_ROW_VECTORS_INL_H
#undef WARPSIM_ROW_VECTORS_INL_H
#else
#define WARPSIM_ROW_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

#include "traces/stream/basics.h"

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using ValueTag = hn::CappedTag<T, 64 / sizeof(T)>;
template <typename T>
inline constexpr auto kPerVector = static_cast<unsigned>(hn::MaxLanes(ValueTag<T>()));

alignas(64) inline constexpr std::array<std::uint32_t, kWarpSize> kLaneIndices{
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

template <typename T>
HWY_INLINE auto mask_from(LaneMask lanes, unsigned first_lane) {
  const std::uint64_t bits = lanes >> first_lane;
  return hn::LoadMaskBits(ValueTag<T>(), reinterpret_cast<const std::uint8_t*>(&bits));
}

template <typename T>
HWY_INLINE LaneMask lanes_of(hn::Mask<ValueTag<T>> mask, unsigned first_lane) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(ValueTag<T>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<LaneMask>(bits) << first_lane;
}

// Writes one vector of a row, in the active lanes only.
template <typename T>
HWY_INLINE void store_active(hn::Vec<ValueTag<T>> value, T* row, unsigned first_lane, LaneMask lanes) {
  const ValueTag<T> d;
  if (lanes != kAllLanes) value = hn::IfThenElse(mask_from<T>(lanes, first_lane), value, hn::Load(d, row + first_lane));
  hn::Store(value, d, row + first_lane);
}

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
