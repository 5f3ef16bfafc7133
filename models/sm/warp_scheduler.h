// Chooses which warp a sub-core issues from. Named by sm.scheduler.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/policy.h"
#include "models/sm/parameters.h"
#include "traces/stream/op.h"

namespace warpsim {

// A bit for each of a sub-core's warp slots. for_each_bit and lowest_bit walk one.
using WarpSet = std::uint32_t;

constexpr bool contains(WarpSet set, unsigned warp) { return (set >> warp & 1) != 0; }

// What a scheduler can see of its sub-core.
struct WarpTable {
  WarpSet resident = 0;
  WarpSet waiting_long = 0;                              // for global memory, a barrier or the like, or not started yet
  std::array<WarpSet, kMaxWarpsPerSubCore> older{};      // by slot: the resident warps that arrived before it
  std::array<const Op*, kMaxWarpsPerSubCore> next_op{};  // by slot; valid for ready warps

  // Of a set that is not empty.
  [[nodiscard]] unsigned oldest(WarpSet set) const {
    unsigned warp = lowest_bit(set);
    while ((set &= older[warp]) != 0) warp = lowest_bit(set);
    return warp;
  }
  [[nodiscard]] unsigned youngest(WarpSet set) const {
    unsigned warp = lowest_bit(set);
    while ((set &= ~older[warp] & ~(WarpSet{1} << warp)) != 0) warp = lowest_bit(set);
    return warp;
  }
};

// Each sub-core has an instance of its own.
class WarpScheduler {
 public:
  static constexpr std::string_view kKind = "warp scheduler";
  struct Setup {
    const Config& config;
  };
  struct Choice {
    WarpSet ready;  // not empty; each has its operands, its instruction and a free pipe
    Cycle now;
    const WarpTable& warps;
    Counters& counters;  // of a launch that runs on this SM
  };

  virtual ~WarpScheduler() = default;
  // Returns one of the ready warps, which then issues.
  virtual unsigned pick(const Choice& choice) = 0;
  // A new warp has taken this slot.
  virtual void on_start(unsigned /*warp*/) {}
};

// The first of `set` after `last`, going round.
constexpr unsigned next_in_turn(WarpSet set, unsigned last) {
  const WarpSet later = set & ~((WarpSet{2} << last) - 1);
  return lowest_bit(later != 0 ? later : set);
}

}  // namespace warpsim
