#include "models/sm/warp_scheduler.h"

#include <algorithm>

namespace warpsim {

WarpSet WarpTable::waiting_long(Cycle now) const {
  WarpSet waiting = 0;
  for_each_bit(resident, [&](unsigned warp) {
    const bool is_long = waits_for[warp] == Stall::long_scoreboard || waits_for[warp] == Stall::sleep;
    waiting |= static_cast<WarpSet>(is_long && ready_at[warp] > now) << warp;
  });
  return waiting;
}

void WarpTable::add(unsigned warp) {
  const unsigned place = count_bits(resident);
  ranks_[warp] = static_cast<std::uint8_t>(place);
  by_rank_[place] = static_cast<std::uint8_t>(warp);
  resident |= WarpSet{1} << warp;
}

// The warps that arrived later each move up a place.
void WarpTable::remove(unsigned warp) {
  resident &= ~(WarpSet{1} << warp);
  const std::uint8_t place = ranks_[warp];
  std::copy(by_rank_.begin() + place + 1, by_rank_.end(), by_rank_.begin() + place);
  for (std::uint8_t& rank : ranks_) rank = static_cast<std::uint8_t>(rank - (rank > place ? 1 : 0));
}

}  // namespace warpsim
