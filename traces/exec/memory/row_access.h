// Loads and stores of a whole warp at once, in the host's best vector instructions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "traces/exec/memory/reach.h"
#include "traces/exec/warp.h"

namespace warpsim::exec {

// The `mode` of a load or store. Its values are slots 0 to 3, and its address is slot kBaseSlot plus `offset`.
struct AccessForm {
  ptx::StateSpace space = ptx::StateSpace::generic;
  std::uint8_t element_bytes = 4;
  std::uint8_t count = 1;
  bool wide_base : 1 = true;
  bool is_signed : 1 = false;
  bool recorded : 1 = true;
  unsigned char unused : 5 = 0;

  [[nodiscard]] unsigned bytes() const { return unsigned{element_bytes} * count; }
  [[nodiscard]] std::uint32_t pack() const { return std::bit_cast<std::uint32_t>(*this); }
  static AccessForm of(const Operation& op) { return std::bit_cast<AccessForm>(op.mode); }
};
inline constexpr unsigned kBaseSlot = 4;

inline AddressOperand address_operand(const Operation& op) {
  return {op.slots[kBaseSlot], AccessForm::of(op).wide_base, op.offset};
}

Handler load_handler(AccessForm form);
Handler store_handler(AccessForm form);

// What the vector handlers fall back on: any mix of spaces and allocations, and all faults.
void load_by_lane(Warp& warp, const Operation& op, LaneMask lanes);
void store_by_lane(Warp& warp, const Operation& op, LaneMask lanes);

// Where all lanes of an access land, when that is in one reach.
struct LandedLanes {
  std::byte* host = nullptr;
  Space space = Space::global;
  alignas(64) std::array<std::uint32_t, kWarpSize> offsets;  // from `host`
};
// Adds the access's record if `form` asks for it. False, and no record, if some lane is elsewhere or misaligned.
bool land_lanes(Warp& warp, AccessForm form, const AddressOperand& address, LaneMask lanes, LandedLanes& landed);

struct RecordHeader {
  Space space = Space::global;
  Address origin = 0;  // what the lanes' offsets count from
  unsigned bytes = 0;
  LaneMask lanes = 0;
};
// Adds a record if all lanes are within `span` bytes from `low`, which stands for the header's origin.
bool record_nearby(ptx::WarpChunk& stream, const RecordHeader& header, const LaneAddresses& addresses, Address low,
                   std::uint32_t span);

}  // namespace warpsim::exec
