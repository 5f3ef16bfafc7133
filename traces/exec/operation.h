// A decoded PTX instruction, and where its operands live.
#pragma once

#include <array>
#include <cstdint>

#include "traces/stream/basics.h"

namespace warpsim::exec {

class Warp;
struct Operation;

// Gives an instruction its meaning. `lanes` are those that are active and pass the guard, never none. A handler
// writes only those lanes, and a result may share its row with a source.
using Handler = void (*)(Warp& warp, const Operation& op, LaneMask lanes);

// A row of 32 lanes, or a predicate, in the warp's registers or among the kernel's constants.
// Values of up to 32 bits take 32 bits a lane, and the bits above a narrower value mean nothing. 64-bit values take
// 64 bits a lane. A 128-bit value is a 64-bit row of low halves, then one of high halves. Rows are 64-byte aligned.
struct Slot {
  static constexpr std::uint32_t kConstant = 1;  // in the constants, not the registers
  static constexpr std::uint32_t kNegated = 2;   // a predicate that is read inverted

  std::uint32_t bits = 0;  // the byte offset, plus the flags

  bool operator==(const Slot&) const = default;
};

inline constexpr std::uint32_t kRowBytes = kWarpSize * sizeof(std::uint32_t);
inline constexpr Slot kTrue{Slot::kConstant};  // the predicate that holds in every lane

// The decoder fills all but `guard` and `place`, and gives the fields their meaning.
struct alignas(64) Operation {
  Handler handler = nullptr;
  const void* extra = nullptr;  // whatever does not fit here: see Decoder::keep
  std::int64_t offset = 0;
  std::array<Slot, 7> slots{};  // by custom, results first
  std::uint32_t mode = 0;
  Slot guard = kTrue;
  std::uint32_t place = 0;  // which instruction of the kernel it came from

  template <typename T>
  [[nodiscard]] const T& kept() const {
    return *static_cast<const T*>(extra);
  }
};

// An operand of the form [base + offset].
struct AddressOperand {
  Slot base;
  bool wide = true;  // `base` is a 64-bit row
  std::int64_t offset = 0;
};

using LaneAddresses = std::array<Address, kWarpSize>;

}  // namespace warpsim::exec
