// Watches one SM, for timelines and pipeline views. Observing changes no result.
#pragma once

#include <cstdint>

#include "models/core/stall.h"
#include "traces/stream/basics.h"

namespace warpsim {

struct ObservedWarp {
  std::uint64_t launch;  // Launch::id
  std::uint64_t block;   // BlockPlace::index
  unsigned index;        // in the block
  unsigned sub_core;
};

// Each warp's events come in order and leave no gap. Different SMs may call from different host threads at once.
class SmObserver {
 public:
  virtual ~SmObserver() = default;
  virtual void issued(const ObservedWarp& warp, Cycle cycle, std::uint32_t site, LaneMask mask) = 0;
  // A stall is reported once its end is known, which may be before that cycle is reached.
  virtual void stalled(const ObservedWarp& warp, Cycle from, Cycle until, std::uint32_t site, Stall reason) = 0;
};

}  // namespace warpsim
