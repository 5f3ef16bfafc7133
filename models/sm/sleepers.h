// The warps of an SM that wait for a known cycle before they look at their next op.
#pragma once

#include <cstdint>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim {

// They wake in order of cycle, and then of number.
class Sleepers {
 public:
  // kNever if there are none.
  [[nodiscard]] Cycle next_cycle() const { return next_cycle_; }

  // `warp` is below 256.
  void add(Cycle cycle, unsigned warp) {
    const std::uint64_t entry = cycle << kWarpBits | warp;
    entries_.push_back(entry);
    std::size_t place = entries_.size() - 1;
    for (; place > head_ && entries_[place - 1] > entry; --place) entries_[place] = entries_[place - 1];
    entries_[place] = entry;
    next_cycle_ = entries_[head_] >> kWarpBits;
  }

  unsigned take_first() {
    const auto warp = static_cast<std::uint8_t>(entries_[head_++]);
    next_cycle_ = head_ == entries_.size() ? kNever : entries_[head_] >> kWarpBits;
    if (2 * head_ >= entries_.size() + kSlack || head_ == entries_.size()) {
      entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(head_));
      head_ = 0;
    }
    return warp;
  }

 private:
  static constexpr unsigned kWarpBits = 8;
  static constexpr std::size_t kSlack = 32;  // woken entries are dropped in batches

  Cycle next_cycle_ = kNever;
  std::size_t head_ = 0;
  std::vector<std::uint64_t> entries_;
};

}  // namespace warpsim
