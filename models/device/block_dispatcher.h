// Gives blocks to SMs as they have room.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "models/device/limits.h"
#include "models/sm/sm.h"

namespace warpsim {

// A launch as the dispatcher sees it.
struct Grid {
  Launch* launch = nullptr;
  Occupancy occupancy;
  int priority = 0;
  unsigned first_sm = 0, end_sm = 0;
  std::uint64_t next_block = 0;
};

// It works between windows. That loses nothing, because a block's successor starts at least a window after its end.
class BlockDispatcher {
 public:
  BlockDispatcher(const Config& config, const DeviceLimits& limits);

  [[nodiscard]] Cycle refill_cycles() const { return refill_cycles_; }
  // Grids are served by priority, then in the order they were added. `cycle` is when its first block may start.
  void add(const Grid& grid, Cycle cycle);
  void release(const BlockEnd& end, const Occupancy& occupancy);
  // Assigns the blocks that it issues before `end`.
  void dispatch(Cycle start, Cycle end, std::span<std::unique_ptr<Sm>> sms);
  [[nodiscard]] Cycle next_event() const;

 private:
  struct Usage {
    unsigned blocks = 0, warps = 0;
    std::uint32_t registers = 0, shared = 0;
  };
  struct Room {
    Usage used;
    std::uint32_t carveout = 0;
    unsigned gpc = 0;
    bool offered = false;  // is in offers_
    Cycle next_start = 0;
  };
  struct Release {
    Cycle cycle;
    unsigned sm;
    Usage usage;
    bool operator>(const Release& other) const { return std::pair(cycle, sm) > std::pair(other.cycle, other.sm); }
  };

  void apply_releases(Cycle until);
  void offer(unsigned sm);
  void offer_all();
  [[nodiscard]] bool fits(unsigned sm, const Grid& grid) const;
  void take(unsigned sm, const Grid& grid);
  bool choose_cluster(unsigned gpc, const Grid& grid);
  void start_blocks(Grid& grid, Cycle now, std::span<std::unique_ptr<Sm>> sms);

  const DeviceLimits& limits_;
  Cycle refill_cycles_, sm_block_cycles_;
  double warp_cycles_;
  Ticks block_ticks_;
  Port port_;
  Cycle not_before_ = 0;
  std::vector<Grid> grids_;  // that have blocks left
  std::vector<Room> rooms_;
  std::deque<unsigned> offers_;    // SMs that may have room, in turn
  std::vector<Release> releases_;  // a heap
  std::vector<unsigned> chosen_;
};

}  // namespace warpsim
