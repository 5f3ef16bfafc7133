// Registered bytes whose pages cannot be shared with warpsim, which works on a mirror of them. The two are made
// equal whenever warpsim stands still for it: around each call, and now and then while the GPU runs ahead.
#pragma once

#include <cstddef>

#include "traces/stream/basics.h"

namespace warpsim::cudart {

struct MirroredRange {
  Address first = 0;
  std::uint64_t bytes = 0;
  const std::byte* mirror = nullptr;  // in the file of shared memory
  std::uint64_t offset = 0;           // of the same
  bool writable = false;
};

void add_mirror(const MirroredRange& range);
// Those that start in the range.
void remove_mirrors(Address first, std::uint64_t bytes);

// Before warpsim's turn, and after it.
void fill_mirrors();
void read_back_mirrors();

}  // namespace warpsim::cudart
