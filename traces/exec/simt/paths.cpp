#include "traces/exec/simt/paths.h"

#include <algorithm>
#include <utility>

#include "traces/base/append.h"

namespace warpsim::exec {
namespace {

bool can_run(const Path& path) { return path.state != Path::State::parked; }

}  // namespace

void Paths::reset(LaneMask lanes) {
  current = {.lanes = lanes};
  others.clear();
  joins_.clear();
  meeting_ = kNoStretch;
  live_ = lanes;
}

inline Paths::Join* Paths::innermost(LaneMask lanes) {
  for (std::size_t index = joins_.size(); index-- > 0;) {
    if ((joins_[index].lanes & lanes) != 0 && joins_[index].barrier == kNoBarrier) return &joins_[index];
  }
  return nullptr;
}

void Paths::expect_meeting(std::uint32_t stretch, LaneMask lanes, std::uint32_t depth) {
  if (stretch == kNoStretch) return;
  const Join* known = innermost(lanes);
  if (known == nullptr || known->stretch != stretch || known->depth != depth) append(joins_, {stretch, depth, lanes});
  if ((lanes & current.lanes) != 0) meeting_ = stretch;
}

void Paths::fork(LaneMask lanes, std::uint32_t stretch, std::uint32_t depth) {
  if (lanes == 0) return;
  current.lanes &= ~lanes;
  Join* join = innermost(lanes);
  if (join == nullptr || join->stretch != stretch || join->depth != depth) {
    append(others, {stretch, lanes, depth});
  } else if ((join->arrived |= lanes) == join->lanes) {
    settle();
  }
}

void Paths::arrive() {
  for (;;) {
    Join* join = innermost(current.lanes);
    meeting_ = join == nullptr ? kNoStretch : join->stretch;
    if (join == nullptr || join->stretch != current.stretch || join->depth != current.depth) return;
    join->arrived |= std::exchange(current.lanes, 0);
    if (join->arrived != join->lanes) return;
    current.lanes = join->lanes;
    joins_.erase(joins_.begin() + (join - joins_.data()));
  }
}

// Turns each join that waits for nobody into a path.
void Paths::settle() {
  for (std::size_t index = joins_.size(); index-- > 0;) {
    const Join join = joins_[index];
    if (join.arrived != join.lanes) continue;
    joins_.erase(joins_.begin() + static_cast<std::ptrdiff_t>(index));
    if (join.lanes != 0) others.push_back({join.stretch, join.lanes, join.depth});
  }
}

void Paths::retire(LaneMask lanes) {
  live_ &= ~lanes;
  current.lanes &= ~lanes;
  for (Join& join : joins_) join.lanes &= ~lanes;
  settle();
}

void Paths::leave_function(LaneMask lanes) {
  for (Join& join : joins_) {
    if (join.depth >= current.depth) join.lanes &= ~lanes;
  }
  settle();
}

void Paths::unite(LaneMask lanes) {
  for (Join& join : joins_) {
    if ((join.lanes & lanes) != lanes) join.lanes &= ~lanes;
  }
  settle();
}

inline Paths::Join* Paths::barrier_of(std::uint32_t barrier, LaneMask lanes) {
  for (std::size_t index = joins_.size(); index-- > 0;) {
    if (joins_[index].barrier == barrier && (joins_[index].lanes & lanes) != 0) return &joins_[index];
  }
  return nullptr;
}

void Paths::set_barrier(std::uint32_t barrier, LaneMask lanes) {
  append(joins_, {.stretch = kNoStretch, .lanes = lanes, .barrier = barrier, .is_strict = true});
}

void Paths::leave_barrier(std::uint32_t barrier, LaneMask lanes) {
  Join* const join = barrier_of(barrier, lanes);
  if (join == nullptr) return;
  join->lanes &= ~lanes;
  settle();
}

void Paths::yield_barriers(LaneMask lanes) {
  for (Join& join : joins_) join.is_strict = join.is_strict && (join.lanes & lanes) == 0;
}

void Paths::wait_at_barrier(std::uint32_t barrier, LaneMask lanes) {
  Join* const join = barrier_of(barrier, lanes);
  if (join == nullptr) return;
  if (join->arrived != 0 && join->stretch != current.stretch) return leave_barrier(barrier, lanes);
  join->stretch = current.stretch;
  join->lanes |= lanes;
  join->arrived |= lanes;
  current.lanes &= ~lanes;
  if (join->arrived != join->lanes) return;
  current.lanes |= join->lanes;
  joins_.erase(joins_.begin() + (join - joins_.data()));
}

void Paths::park(LaneMask needed) {
  others.push_back({current.stretch, current.lanes, current.depth, needed, Path::State::parked});
  current.lanes = 0;
}

void Paths::yield() {
  others.insert(others.begin(), current);
  current.lanes = 0;
}

bool Paths::resume() {
  while (!running()) {
    const auto next = std::find_if(others.rbegin(), others.rend(), can_run);
    if (next == others.rend()) return false;
    current = *next;
    others.erase(std::prev(next.base()));
    const Join* join = innermost(current.lanes);
    meeting_ = join == nullptr ? kNoStretch : join->stretch;
    if (current.stretch == meeting_ && current.state == Path::State::ready) arrive();
  }
  return true;
}

bool Paths::release_joined(bool anyway) {
  const auto join = std::find_if(joins_.rbegin(), joins_.rend(),
                                 [&](const Join& open) { return open.arrived != 0 && (anyway || !open.is_strict); });
  if (join == joins_.rend()) return false;
  others.push_back({join->stretch, join->arrived, join->depth});
  join->lanes &= ~join->arrived;
  join->arrived = 0;
  return true;
}

bool Paths::has_ready_path() const { return std::ranges::any_of(others, can_run); }

}  // namespace warpsim::exec
