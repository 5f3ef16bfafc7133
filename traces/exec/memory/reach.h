#pragma once

#include <cstddef>
#include <cstdint>

#include "traces/stream/record.h"

namespace warpsim::exec {

// A piece of one state space that lies in one piece on the host, and is small enough for 32-bit offsets.
struct Reach {
  std::byte* host = nullptr;
  Address base = 0;  // as the instruction addresses it
  std::uint32_t bytes = 0;
  Space space = Space::global;
};

}  // namespace warpsim::exec
