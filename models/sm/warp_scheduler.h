// Chooses which warp a sub-core issues from. Named by sm.scheduler.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/policy.h"
#include "models/sm/decode/planned_op.h"
#include "models/sm/parameters.h"

namespace warpsim {

// A bit for each of a sub-core's warp slots. for_each_bit and lowest_bit walk one.
using WarpSet = std::uint32_t;

constexpr bool contains(WarpSet set, unsigned warp) { return (set >> warp & 1) != 0; }

// What a scheduler can see of its sub-core.
class WarpTable {
 public:
  WarpSet resident = 0;

  // Of a set that is not empty.
  [[nodiscard]] unsigned oldest(WarpSet set) const { return narrow(set, 0); }
  [[nodiscard]] unsigned youngest(WarpSet set) const { return narrow(set, ~WarpSet{0}); }
  // How many of the resident warps arrived before this one.
  [[nodiscard]] unsigned rank(unsigned warp) const {
    unsigned count = 0;
    for (unsigned bit = 0; bit < kRankBits; ++bit) count |= (~ranks_[bit] >> warp & 1) << bit;
    return count;
  }

  // Those that wait for global memory, a barrier or the like, or have not started yet.
  [[nodiscard]] WarpSet waiting_long(Cycle now) const;

  void add(unsigned warp);
  void remove(unsigned warp);

 private:
  static constexpr unsigned kRankBits = 5;
  static_assert(1U << kRankBits == kMaxWarpsPerSubCore);

  // Keeps the warps with the lowest rank, or with the highest if `flip` is all ones, one bit at a time.
  [[nodiscard]] unsigned narrow(WarpSet set, WarpSet flip) const {
#pragma GCC unroll 5
    for (unsigned bit = 1; bit <= kRankBits; ++bit) {
      const WarpSet kept = set & (ranks_[kRankBits - bit] ^ flip);
      set = kept != 0 ? kept : set;
    }
    return static_cast<unsigned>(__builtin_ctz(set));
  }

  std::array<WarpSet, kRankBits> ranks_{};  // each holds one bit of every warp's rank, inverted

 public:
  // By slot.
  std::array<Stall, kMaxWarpsPerSubCore> waits_for{};
  std::array<Cycle, kMaxWarpsPerSubCore> ready_at{};  // when it has its operands; kNever while that is unknown
  std::array<const PlannedOp*, kMaxWarpsPerSubCore> next_op{};  // valid for ready warps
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
