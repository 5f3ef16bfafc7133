// One lane's access to any state space: where it lands, and what to say if it lands nowhere.
#pragma once

#include <cstddef>
#include <cstdint>

#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {

enum class Intent : std::uint8_t { read, write, update };

inline Address lane_address(const Warp& warp, const AddressOperand& operand, unsigned lane) {
  if (operand.wide) return warp.row<Address>(operand.base)[lane] + static_cast<Address>(operand.offset);
  return warp.row<std::uint32_t>(operand.base)[lane] + static_cast<std::uint32_t>(operand.offset);
}

// An address with its space made definite, as records hold it.
struct Placed {
  Space space = Space::global;
  Address address = 0;
};
Placed place_address(const WarpRunner& warp, ptx::StateSpace space, Address address);

struct Target {
  std::byte* host = nullptr;  // null for a stray read that only earns a warning
  bool logged = false;        // global memory in a timed run, which is reached through the domain's log
};
// Faults if the range is out of bounds.
Target resolve(const WarpRunner& warp, ptx::StateSpace space, Address address, unsigned lane, std::size_t bytes,
               Intent intent);

// A block of the warp's cluster, and an offset in its shared memory.
struct SharedPlace {
  Block* block = nullptr;
  std::uint32_t offset = 0;
};
// Faults unless the address is a shared one, in bounds.
SharedPlace resolve_shared(const WarpRunner& warp, ptx::StateSpace space, Address address, unsigned lane,
                           std::size_t bytes);

}  // namespace warpsim::exec
