#include "traces/exec/instructions/row_moves.h"

#include <array>
#include <cstring>
#include <type_traits>

#include "traces/exec/instructions/collective.h"
#include "traces/exec/simt/warp_runner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/exec/instructions/row_moves.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Lanes = std::array<T, kWarpSize>;

template <typename T>
HWY_INLINE void store_lanes(T* row, const Lanes<T>& values, LaneMask lanes) {
  const hn::CappedTag<T, 64 / sizeof(T)> d;
  HWY_UNROLL(4)
  for (std::size_t lane = 0; lane < kWarpSize; lane += hn::MaxLanes(d)) {
    auto value = hn::LoadU(d, &values[lane]);
    if (lanes != kAllLanes) {
      const std::uint64_t bits = lanes >> lane;
      value = hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits)), value,
                             hn::Load(d, row + lane));
    }
    hn::Store(value, d, row + lane);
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

template <ShuffleMode kMode>
void shuffle(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto* values = warp.row<std::uint32_t>(op.slots[kValueSlot]);
  const auto* operands = warp.row<std::int32_t>(op.slots[kSourceLaneSlot]);
  const auto* controls = warp.row<std::int32_t>(op.slots[kSegmentsSlot]);
  Lanes<std::int32_t> sources;
  LaneMask in_range = 0;
  for (std::int32_t lane = 0; lane < 32; ++lane) {
    const std::int32_t operand = operands[lane] & 31;
    const std::int32_t segment_bits = controls[lane] >> 8 & 31;
    const std::int32_t bound = (lane & segment_bits) | (controls[lane] & 31 & ~segment_bits);
    std::int32_t source = (lane & segment_bits) | (operand & ~segment_bits);
    if constexpr (kMode == ShuffleMode::up) source = lane - operand;
    if constexpr (kMode == ShuffleMode::down) source = lane + operand;
    if constexpr (kMode == ShuffleMode::butterfly) source = lane ^ operand;
    const bool valid = kMode == ShuffleMode::up ? source >= bound : source <= bound;
    sources[lane] = valid ? source : lane;
    in_range |= LaneMask{valid} << lane;
  }
  Lanes<std::uint32_t> results;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < kWarpSize; ++lane) results[lane] = values[sources[lane]];
  store_lanes(warp.row<std::uint32_t>(op.slots[kResultSlot]), results, lanes);
  warp.set_predicate(op.slots[kPredicateResultSlot], in_range, lanes);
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

Handler pick_vote(Vote kind) {
  constexpr std::array<Handler, 4> kHandlers{vote<Vote::all>, vote<Vote::any>, vote<Vote::uniform>, vote<Vote::ballot>};
  return kHandlers[static_cast<unsigned>(kind)];
}

Handler pick_move(Width to, Width from, bool is_signed) {
  if (to == Width::narrow)
    return from == Width::narrow ? move<std::uint32_t, std::uint32_t> : move<std::uint32_t, std::uint64_t>;
  if (from == Width::wide) return move<std::uint64_t, std::uint64_t>;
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

HWY_EXPORT(pick_move);
HWY_EXPORT(pick_shuffle);
HWY_EXPORT(pick_vote);

Handler move_handler(Width to, Width from, bool is_signed) {
  return HWY_DYNAMIC_DISPATCH(pick_move)(to, from, is_signed);
}
Handler vote_handler(Vote kind) { return HWY_DYNAMIC_DISPATCH(pick_vote)(kind); }
Handler shuffle_handler(ShuffleMode mode) { return HWY_DYNAMIC_DISPATCH(pick_shuffle)(mode); }

}  // namespace warpsim::exec
#endif
