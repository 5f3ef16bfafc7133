#pragma once

#include "traces/exec/decoder.h"
#include "traces/exec/memory/row_access.h"

namespace warpsim::exec {

// All of a load or store but its handler, laid out as AccessForm says.
Operation decode_access(Decoder& decoder, std::size_t address_index, std::size_t value_index, bool loads);

// Where a lane keeps a value of that size.
inline std::byte* lane_bytes(const Warp& warp, Slot slot, unsigned lane, unsigned value_bytes) {
  return reinterpret_cast<std::byte*>(warp.row<std::uint32_t>(slot) + (value_bytes == 8 ? 2 * lane : lane));
}

}  // namespace warpsim::exec
