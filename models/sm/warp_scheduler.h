// Chooses which warp a sub-core issues from. Named by sm.scheduler.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/arithmetic.h"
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
  // Of a set that is not empty.
  [[nodiscard]] unsigned oldest(WarpSet set) const {
    unsigned first = kMaxWarpsPerSubCore;
    for_each_bit(set, [&](unsigned warp) { first = least(first, rank(warp)); });
    return with_rank(first);
  }
  [[nodiscard]] unsigned youngest(WarpSet set) const {
    unsigned last = 0;
    for_each_bit(set, [&](unsigned warp) { last = most(last, rank(warp)); });
    return with_rank(last);
  }
  // How many of the resident warps arrived before this one.
  [[nodiscard]] unsigned rank(unsigned warp) const { return ranks_[warp]; }
  [[nodiscard]] unsigned with_rank(unsigned rank) const { return by_rank_[rank]; }
  [[nodiscard]] const std::uint8_t* ranks() const { return ranks_.data(); }
  [[nodiscard]] const auto& by_rank() const { return by_rank_; }

  // Those that wait for global memory, a barrier or the like, or have not started yet.
  [[nodiscard]] WarpSet waiting_long(Cycle now) const;

  void add(unsigned warp);
  void remove(unsigned warp);

 private:
  std::array<std::uint8_t, kMaxWarpsPerSubCore> ranks_{}, by_rank_{};

 public:
  WarpSet resident = 0;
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
