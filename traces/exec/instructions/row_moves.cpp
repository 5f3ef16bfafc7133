#include "traces/exec/instructions/row_moves.h"

#include <array>
#include <cstring>
#include <type_traits>

#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/instructions/collective.h"
#include "traces/exec/simt/warp_runner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/exec/instructions/row_moves.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "traces/exec/memory/row_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {
namespace {

template <typename T>
using Lanes = std::array<T, kWarpSize>;

template <typename T>
HWY_INLINE void store_lanes(T* row, const Lanes<T>& values, LaneMask lanes) {
  HWY_UNROLL(4)
  for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) {
    store_active(hn::LoadU(ValueTag<T>(), &values[lane]), row, lane, lanes);
  }
}

template <typename T>
void copy(Warp& warp, const Operation& op, LaneMask lanes) {
  const ValueTag<T> d;
  const T* source = warp.row<T>(op.slots[1]);
  T* result = warp.row<T>(op.slots[0]);
  const auto addend = hn::Set(d, static_cast<T>(op.offset));
  HWY_UNROLL(4)
  for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) {
    store_active(hn::Add(hn::Load(d, source + lane), addend), result, lane, lanes);
  }
}

template <typename To, typename From>
void move(Warp& warp, const Operation& op, LaneMask lanes) {
  const From* source = warp.row<From>(op.slots[1]);
  const auto addend = static_cast<To>(op.offset);
  const unsigned unused = sizeof(To) > sizeof(From) ? op.mode : 0;
  Lanes<To> values;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    values[lane] = static_cast<To>(static_cast<From>(source[lane] << unused) >> unused) + addend;
  }
  store_lanes(warp.row<To>(op.slots[0]), values, lanes);
}

// The lanes of `row` that `sources` names.
HWY_INLINE auto look_up(const std::int32_t* row, hn::Vec<ValueTag<std::int32_t>> sources) {
  const ValueTag<std::int32_t> d;
  constexpr auto kCount = static_cast<std::int32_t>(kPerVector<std::int32_t>);
  if constexpr (kCount < 8) {
    return hn::GatherIndex(d, row, sources);
  } else {
    const auto indices = hn::IndicesFromVec(d, hn::And(sources, hn::Set(d, kCount - 1)));
    auto found = hn::TableLookupLanes(hn::Load(d, row), indices);
    HWY_UNROLL(4)
    for (std::int32_t first = kCount; first < 32; first += kCount) {
      found = hn::IfThenElse(hn::Lt(sources, hn::Set(d, first)), found,
                             hn::TableLookupLanes(hn::Load(d, row + first), indices));
    }
    return found;
  }
}

template <ShuffleMode kMode>
void shuffle(Warp& warp, const Operation& op, LaneMask lanes) {
  using T = std::int32_t;
  const ValueTag<T> d;
  const auto five_bits = hn::Set(d, 31);
  Lanes<T> results;
  LaneMask out_of_range = 0;
  HWY_UNROLL(4)
  for (unsigned first = 0; first < kWarpSize; first += kPerVector<T>) {
    const auto lane = hn::LoadU(d, reinterpret_cast<const T*>(&kLaneIndices[first]));
    const auto operand = hn::And(hn::Load(d, warp.row<T>(op.slots[kSourceLaneSlot]) + first), five_bits);
    const auto control = hn::Load(d, warp.row<T>(op.slots[kSegmentsSlot]) + first);
    const auto segment_bits = hn::And(hn::ShiftRight<8>(control), five_bits);
    const auto segment = hn::And(lane, segment_bits);
    const auto bound = hn::Or(segment, hn::AndNot(segment_bits, hn::And(control, five_bits)));
    auto source = hn::Or(segment, hn::AndNot(segment_bits, operand));
    if constexpr (kMode == ShuffleMode::up) source = hn::Sub(lane, operand);
    if constexpr (kMode == ShuffleMode::down) source = hn::Add(lane, operand);
    if constexpr (kMode == ShuffleMode::butterfly) source = hn::Xor(lane, operand);
    const auto outside = kMode == ShuffleMode::up ? hn::Lt(source, bound) : hn::Gt(source, bound);
    hn::StoreU(look_up(warp.row<T>(op.slots[kValueSlot]), hn::IfThenElse(outside, lane, source)), d, &results[first]);
    out_of_range |= lanes_of<T>(outside, first);
  }
  store_lanes(warp.row<T>(op.slots[kResultSlot]), results, lanes);
  warp.set_predicate(op.slots[kPredicateResultSlot], ~out_of_range, lanes);
}

template <typename T, Relation kRelation>
void compare(Warp& warp, const Operation& op, LaneMask lanes) {
  const ValueTag<T> d;
  const T* left = warp.row<T>(op.slots[1]);
  const T* right = warp.row<T>(op.slots[2]);
  LaneMask holds = 0;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) {
    const auto a = hn::Load(d, left + lane);
    const auto b = hn::Load(d, right + lane);
    if constexpr (kRelation == Relation::less) holds |= lanes_of<T>(hn::Lt(a, b), lane);
    if constexpr (kRelation == Relation::equal) holds |= lanes_of<T>(hn::Eq(a, b), lane);
    if constexpr (kRelation == Relation::at_most) holds |= lanes_of<T>(hn::Le(a, b), lane);
  }
  warp.set_predicate(op.slots[0], holds ^ static_cast<LaneMask>(op.offset), lanes);
}

template <typename T>
Handler comparison_of(Relation relation) {
  if constexpr (std::is_floating_point_v<T>) {
    if (relation == Relation::at_most) return compare<T, Relation::at_most>;
  }
  return relation == Relation::equal ? compare<T, Relation::equal> : compare<T, Relation::less>;
}

template <Vote kKind>
void vote(Warp& warp, const Operation& op, LaneMask lanes) {
  const LaneMask present = lanes | runner_of(warp).partners;
  const LaneMask votes = warp.predicate(op.slots[kValueSlot]);
  const LaneMask* members = warp.row<LaneMask>(op.slots[kMembersSlot]);
  Lanes<LaneMask> ballots;
  LaneMask some_yes = 0;
  LaneMask some_no = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const LaneMask group = members[lane] & present;
    ballots[lane] = group & votes;
    some_yes |= LaneMask{(group & votes) != 0} << lane;
    some_no |= LaneMask{(group & ~votes) != 0} << lane;
  }
  if constexpr (kKind == Vote::ballot) {
    store_lanes(warp.row<LaneMask>(op.slots[kResultSlot]), ballots, lanes);
  } else {
    const LaneMask unanimous = kKind == Vote::all ? ~some_no : ~(some_yes & some_no);
    warp.set_predicate(op.slots[kPredicateResultSlot], kKind == Vote::any ? some_yes : unanimous, lanes);
  }
}

}  // namespace

Handler pick_comparison(ptx::Type type, Relation relation) {
  if (ptx::bits_of(type) == 64) {
    if (ptx::is_float(type)) return comparison_of<double>(relation);
    return ptx::is_signed(type) ? comparison_of<std::int64_t>(relation) : comparison_of<std::uint64_t>(relation);
  }
  if (ptx::is_float(type)) return comparison_of<float>(relation);
  return ptx::is_signed(type) ? comparison_of<std::int32_t>(relation) : comparison_of<std::uint32_t>(relation);
}

Handler pick_vote(Vote kind) {
  constexpr std::array<Handler, 4> kHandlers{vote<Vote::all>, vote<Vote::any>, vote<Vote::uniform>, vote<Vote::ballot>};
  return kHandlers[static_cast<unsigned>(kind)];
}

Handler pick_move(Width to, Width from, bool is_signed) {
  if (to == Width::narrow) return from == Width::narrow ? copy<std::uint32_t> : move<std::uint32_t, std::uint64_t>;
  if (from == Width::wide) return copy<std::uint64_t>;
  return is_signed ? move<std::uint64_t, std::int32_t> : move<std::uint64_t, std::uint32_t>;
}

Handler pick_shuffle(ShuffleMode mode) {
  constexpr std::array<Handler, 4> kHandlers{shuffle<ShuffleMode::up>, shuffle<ShuffleMode::down>,
                                             shuffle<ShuffleMode::butterfly>, shuffle<ShuffleMode::index>};
  return kHandlers[static_cast<unsigned>(mode)];
}

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim::exec {

Handler move_handler(Width to, Width from, bool is_signed) {
  return WARPSIM_WIDEST_COPY(row_vectors(), pick_move)(to, from, is_signed);
}
Handler comparison_handler(ptx::Type type, Relation relation) {
  return WARPSIM_WIDEST_COPY(row_vectors(), pick_comparison)(type, relation);
}
Handler vote_handler(Vote kind) { return WARPSIM_WIDEST_COPY(row_vectors(), pick_vote)(kind); }
Handler shuffle_handler(ShuffleMode mode) { return WARPSIM_WIDEST_COPY(row_vectors(), pick_shuffle)(mode); }

}  // namespace warpsim::exec
#endif
