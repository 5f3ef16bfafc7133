#include "models/sm/warp_scheduler.h"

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
  for (unsigned bit = 0; bit < kRankBits; ++bit) {
    ranks_[bit] = (ranks_[bit] & ~(WarpSet{1} << warp)) | (~place >> bit & 1) << warp;
  }
  resident |= WarpSet{1} << warp;
}

// The warps that arrived later each move up a place.
void WarpTable::remove(unsigned warp) {
  resident &= ~(WarpSet{1} << warp);
  WarpSet later = 0;
  for (const WarpSet bits : ranks_) {
    const WarpSet own = 0 - (bits >> warp & 1);
    later = (~bits & own) | (later & ~(bits ^ own));
  }
  WarpSet borrow = later & resident;
  for (WarpSet& bits : ranks_) {
    bits ^= borrow;
    borrow &= ~bits;
  }
}

}  // namespace warpsim
