// One warp's asynchronous operations of one kind, which it commits in groups and then waits for in order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim {

// Operations are numbered as they start. A mark is the number of the next one, so it stands for all before it.
class AsyncGroups {
 public:
  void clear() {
    first_ = 0;
    earlier_done_ = 0;
    done_.clear();
    commits_.clear();
  }
  std::uint64_t start() {
    if (done_.size() >= kMostKept) forget_finished();
    done_.push_back(kNever);
    return mark() - 1;
  }
  void finish(std::uint64_t number, Cycle cycle) { done_[number - first_] = cycle; }
  [[nodiscard]] std::uint64_t mark() const { return first_ + done_.size(); }
  // When everything before the mark is done; kNever if that is not known yet.
  [[nodiscard]] Cycle done_at(std::uint64_t mark) const {
    Cycle done = earlier_done_;
    for (std::uint64_t number = first_; number < mark; ++number) done = std::max(done, done_[number - first_]);
    return done;
  }

  void commit() {
    if (commits_.size() >= kMostKept) commits_.erase(commits_.begin());
    commits_.push_back(mark());
  }
  // When all but the latest `allowed` committed groups are done, as done_at.
  Cycle done_but(std::size_t allowed) {
    if (commits_.size() <= allowed) return 0;
    const auto kept = commits_.end() - static_cast<std::ptrdiff_t>(allowed);
    const Cycle done = done_at(kept[-1]);
    if (done == kNever) return done;
    forget_before(kept[-1]);
    commits_.erase(commits_.begin(), kept);
    return done;
  }

 private:
  // More than hardware can tell apart; it keeps memory flat for a warp that never waits.
  static constexpr std::size_t kMostKept = 256;

  void forget_before(std::uint64_t mark) {
    if (mark <= first_) return;
    earlier_done_ = done_at(mark);
    done_.erase(done_.begin(), done_.begin() + static_cast<std::ptrdiff_t>(mark - first_));
    first_ = mark;
  }
  void forget_finished() {
    const auto unknown = std::find(done_.begin(), done_.begin() + kMostKept / 2, kNever);
    forget_before(first_ + static_cast<std::uint64_t>(unknown - done_.begin()));
  }

  std::uint64_t first_ = 0;
  Cycle earlier_done_ = 0;
  std::vector<Cycle> done_;
  std::vector<std::uint64_t> commits_;  // marks
};

}  // namespace warpsim
