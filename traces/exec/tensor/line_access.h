// Reads and writes the lines of a matrix, with a short cut for shared memory.
#pragma once

#include <cstring>

#include "traces/exec/warp.h"

namespace warpsim::exec {

inline void read_line(Warp& warp, ptx::StateSpace space, Address address, unsigned lane, void* to, std::size_t bytes) {
  const std::span<std::byte> shared = warp.shared_memory();
  const Address offset = address - warp.shared_origin;
  if (space == ptx::StateSpace::shared && offset < shared.size() && bytes <= shared.size() - offset) {
    std::memcpy(to, &shared[offset], bytes);
  } else {
    warp.read(space, address, lane, to, bytes);
  }
}

}  // namespace warpsim::exec
