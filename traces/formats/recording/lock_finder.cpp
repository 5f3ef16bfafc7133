#include "traces/formats/recording/lock_finder.h"

#include <algorithm>

namespace warpsim::formats {

void LockFinder::add(const Turn& turn) {
  constexpr std::size_t kMostAddresses = 1 << 20;
  overflowed_ |= addresses_.size() >= kMostAddresses;
  if (overflowed_) return;
  Turns& turns = addresses_[turn.address];
  ++turns.count;
  turns.writes += turn.writes;
  turns.most_writes = std::max(turns.most_writes, turn.writes);
  turns.may_be_lock &= turn.may_be_lock;
}

bool LockFinder::found(const WriteCounts& counts) const {
  bool waited = false;
  for (const auto& [address, turns] : addresses_) {
    if (turns.most_writes == 0) continue;
    waited = true;
    const bool in_sequence =
        turns.most_writes + 1 == turns.count && 2 * turns.writes == turns.count * (turns.count - 1);
    if (!turns.may_be_lock || !in_sequence || counts.committed(address) != turns.count) return false;
  }
  return waited && !overflowed_;
}

}  // namespace warpsim::formats
