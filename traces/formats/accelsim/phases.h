// A trace says that a warp waited on an mbarrier, but not for whom. The timing model needs that: which phase each
// arrival belongs to, and how many signals end it. So a cluster's synchronisation is played once, without time.
#pragma once

#include <cstdint>
#include <vector>

#include "traces/stream/record.h"

namespace warpsim::formats::accelsim {

// What one instruction does to one barrier.
struct SyncEvent {
  enum class Kind : std::uint8_t {
    initialise,  // count: arrivals in each phase; `odd`: the first phase's parity
    signal,      // count: arrivals; bytes: that are now expected, or if negative, have come
    drop,        // a signal whose arrivals also leave the later phases
    wait,        // for the end of the phase with parity `odd`; count: tries that failed before this one
    barrier,     // where: its number; count: warps, or 0 for all
    barrier_arrive,
    cluster_arrive,
    cluster_wait,
  };

  Kind kind = Kind::signal;
  std::uint8_t rank = 0;  // of the block that has the mbarrier
  bool odd = false;
  bool continues = false;  // it is of the same instruction as the event before
  std::uint32_t where = 0;
  std::uint32_t count = 0;
  std::int32_t bytes = 0;
};
inline constexpr std::uint32_t kNamedBarriers = 16;  // each warpgroup's own comes after these

// For each instruction that signals or waits on an mbarrier: the fields of its record.
struct Phase {
  std::uint32_t offset = 0, number = 0;
  std::uint32_t ranks_or_signals = 0;
  std::uint32_t failed_tries = 0;
};

struct SyncWarp {
  unsigned rank = 0;
  std::vector<SyncEvent> events;
  std::vector<Phase> phases;
};

// Fills in the phases of one cluster's warps. Returns how many events had to go ahead without what they waited for.
std::uint64_t find_phases(std::vector<SyncWarp>& warps);

}  // namespace warpsim::formats::accelsim
