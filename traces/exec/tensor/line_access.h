// Reads and writes the lines of a matrix, with a short cut for shared memory.
#pragma once

#include <cstring>

#include "traces/exec/warp.h"

namespace warpsim::exec {

inline bool lies_in_shared(const Warp& warp, ptx::StateSpace space, Address address, std::size_t bytes) {
  const std::size_t size = warp.shared_memory().size();
  return space == ptx::StateSpace::shared && address < size && bytes <= size - address;
}

inline void read_line(Warp& warp, ptx::StateSpace space, Address address, unsigned lane, void* to, std::size_t bytes) {
  if (lies_in_shared(warp, space, address, bytes)) {
    std::memcpy(to, &warp.shared_memory()[address], bytes);
  } else {
    warp.read(space, address, lane, to, bytes);
  }
}

}  // namespace warpsim::exec
