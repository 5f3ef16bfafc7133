// Turns a function of one lane's values into the handler of an instruction.
//
// The function's result goes to slots[0] and its parameters come from slots[1] on. A `bool` is a predicate, and a last
// parameter of type Mode is Operation::mode.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "traces/exec/arithmetic/float_format.h"
#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/warp.h"

namespace warpsim::exec {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using s128 = __int128;

template <typename T>
inline constexpr unsigned kBits = 8 * sizeof(T);

// What the decoder has to say about the modifiers.
struct Mode {
  u32 bits = 0;

  [[nodiscard]] constexpr bool has(u32 flag) const { return (bits & flag) != 0; }
};

namespace lane_detail {

inline constexpr u32 kModeOfOperation = 0xffffffff;

template <typename T>
using Cell = std::conditional_t<sizeof(T) < 4, u32, T>;

// A table, because not every vector unit can shift each lane by its own count.
template <typename Word>
alignas(64) inline constexpr std::array<Word, kWarpSize> kLaneBit = [] {
  std::array<Word, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = Word{1} << lane;
  return bits;
}();

template <typename T>
using WordFor = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T, typename Word>
struct Input {
  Input(const Warp& warp, Slot slot, Mode /*mode*/) : row(warp.row<Cell<T>>(slot)) {}
  T operator[](unsigned lane) const { return static_cast<T>(row[lane]); }
  const Cell<T>* row;
};

template <typename Word>
struct Input<bool, Word> {
  Input(const Warp& warp, Slot slot, Mode /*mode*/) : mask(warp.predicate(slot)) {}
  bool operator[](unsigned lane) const { return (mask & kLaneBit<Word>[lane]) != 0; }
  Word mask;
};

template <typename Word>
struct Input<Mode, Word> {
  Input(const Warp& /*warp*/, Slot /*slot*/, Mode given) : mode(given) {}
  Mode operator[](unsigned /*lane*/) const { return mode; }
  Mode mode;
};

template <auto kFunction, u32 kMode, typename Signature = decltype(kFunction)>
struct Lanes;

template <auto kFunction, u32 kMode, typename Result, typename... Parameters>
struct Lanes<kFunction, kMode, Result (*)(Parameters...)> {
  using Word = WordFor<Result>;

  // Computes every lane and keeps the active ones, which takes no branch.
  static void all(Warp& warp, const Operation& op, LaneMask lanes) {
    with_inputs(warp, op, [&](auto... inputs) {
      auto* result = warp.result_row<Cell<Result>>(op.slots[0]);
      const Word active = lanes;
#pragma omp simd
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const auto value = static_cast<Cell<Result>>(kFunction(inputs[lane]...));
        result[lane] = choose((active & kLaneBit<Word>[lane]) != 0, value, result[lane]);
      }
    });
  }

  // The same, with a shorter way for a whole warp.
  static void whole_or_all(Warp& warp, const Operation& op, LaneMask lanes) {
    if (lanes != kAllLanes) return all(warp, op, lanes);
    with_inputs(warp, op, [&](auto... inputs) {
      auto* result = warp.result_row<Cell<Result>>(op.slots[0]);
#if defined(__clang__)
#pragma omp simd
#else
#pragma GCC ivdep
#pragma GCC unroll 8
#endif
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        result[lane] = static_cast<Cell<Result>>(kFunction(inputs[lane]...));
    });
  }

  static void active(Warp& warp, const Operation& op, LaneMask lanes) {
    with_inputs(warp, op, [&](auto... inputs) {
      auto* result = warp.result_row<Cell<Result>>(op.slots[0]);
      for_each_bit(lanes, [&](unsigned lane) { result[lane] = static_cast<Cell<Result>>(kFunction(inputs[lane]...)); });
    });
  }

  static void test(Warp& warp, const Operation& op, LaneMask lanes) {
    with_inputs(warp, op, [&](auto... inputs) {
      LaneMask holds = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        holds |= kLaneBit<u32>[lane] & (0U - kFunction(inputs[lane]...));
      warp.set_predicate(op.slots[0], holds ^ static_cast<LaneMask>(op.offset), lanes);
    });
  }

  template <typename Body>
  static void with_inputs(const Warp& warp, const Operation& op, Body body) {
    const Mode mode{kMode == kModeOfOperation ? op.mode : kMode};
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      body(Input<Parameters, Word>(warp, op.slots[kIndex + 1], mode)...);
    }(std::index_sequence_for<Parameters...>{});
  }
};

}  // namespace lane_detail

// For common instructions. kFunction must be safe on any bits, as it also sees the lanes that are not active.
// With kMode, the mode is a constant and the code for other modes drops out.
template <auto kFunction, u32 kMode = lane_detail::kModeOfOperation>
Handler fast() {
  return vectorised<lane_detail::Lanes<kFunction, kMode>::all>();
}

// The same with a copy for `mode` 0, the form without modifiers.
template <auto kFunction>
Handler fast(u32 mode) {
  return mode == 0 ? fast<kFunction, 0>() : fast<kFunction>();
}

// For the commonest instructions, at twice the code.
template <auto kFunction>
Handler fastest() {
  return vectorised<lane_detail::Lanes<kFunction, lane_detail::kModeOfOperation>::whole_or_all, HostVectors::avx512>();
}

// For rare instructions, and those that vectors do not help: a loop over the active lanes.
template <auto kFunction>
Handler plain() {
  return lane_detail::Lanes<kFunction, lane_detail::kModeOfOperation>::active;
}

// For a function that returns bool. The predicate is inverted in the lanes of Operation::offset.
template <auto kFunction>
Handler fast_test() {
  return vectorised<lane_detail::Lanes<kFunction, lane_detail::kModeOfOperation>::test>();
}

}  // namespace warpsim::exec
