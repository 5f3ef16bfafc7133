// The result of lowering: ops, and how a warp's visits map to them.
#pragma once

#include <memory>
#include <vector>

#include "traces/ptx/lowering.h"

namespace warpsim::ptx {

// A run of a block's ops that the timing model gets as one step. Blocks are cut where a warp may have to wait.
struct Region {
  struct Slot {
    std::uint32_t segment = 0;
    bool optional = false;  // predicated: its ops issue with no lanes if the warp does not visit it
  };
  struct RecordPlace {
    std::uint8_t visit = 0;
    std::uint16_t record = 0;
  };

  // Ops that run again for the lanes whose compare-and-swap on shared memory lost to another lane's.
  struct SwapLoop {
    std::uint32_t first = 0, end = 0;
  };

  std::vector<Op> ops;
  std::vector<Slot> slots;
  std::vector<RecordPlace> aggregated;  // atomics that only their first lane does
  std::vector<SwapLoop> swap_loops;
  std::uint32_t pc = 0;
  std::uint32_t next_pc = 0;  // where it falls through to; 0 if it cannot
  bool exits_early = false;   // its last op ends the lanes that go on to a segment that only exits
  bool only_exits = false;
  bool goes_on = false;  // its block does, in the next region
};

// Where a segment's code is.
struct SegmentCode {
  std::uint32_t region = 0;
  std::uint16_t slot = 0;
  // The regions from `region` on that start with it: more than one for an unrolled loop, longest first. With none,
  // the segment is a jump that needs no instruction.
  std::uint16_t versions = 0;
};

class LoweredKernel {
 public:
  std::shared_ptr<const Program> program;
  std::vector<Region> regions;  // in the order of their addresses
  std::vector<SegmentCode> segments;
  std::vector<Site> sites;
  unsigned registers = 0;
  unsigned spill_bytes = 0;
};

}  // namespace warpsim::ptx
