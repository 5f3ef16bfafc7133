#include "models/sm/sub_core.h"

#include <fmt/format.h>

#include "traces/stream/error.h"

namespace warpsim {
namespace {

// clang-format off
const Param<std::string> kScheduler{{.key = "sm.scheduler", .fallback = "gto", .choices = names_of<WarpScheduler>,
    .doc = "Warp scheduler of each sub-core."}};
// clang-format on

}  // namespace

SubCore::SubCore(const Config& config, unsigned number)
    : slots_(divide_up(config[kMaxWarps], config[kSubCores])),
      name_(number << 8 | (number * slots_ & 0xff)),
      greedy_then_oldest_(config[kScheduler] == "gto"),
      scheduler_(make_policy<WarpScheduler>(config[kScheduler], {config})),
      tensor_(config) {
  ready_.fill(kAfterWindow);
  due_.fill(kAfterWindow);
  table_.ready_at.fill(kNever);
}

unsigned SubCore::add_warp() {
  const unsigned slot = lowest_bit(~table_.resident);
  table_.add(slot);
  ++warp_count_;
  if (!greedy_then_oldest_) scheduler_->on_start(slot);
  return slot;
}

void SubCore::remove_warp(unsigned slot) {
  table_.remove(slot);
  park(slot);
  --warp_count_;
  if (last_ == slot) last_ = kNoSlot;
  find_next();  // as ranks have moved
}

WarpSet SubCore::begin_window(Cycle start, Cycle end) {
  origin_ = window_origin(end);
  earliest_ = 0;
  turn_ = kNoTurn;
  const WarpSet ready = ready_before(end);
  for_each_bit(ready, [&](unsigned slot) {
    offer(slot, place(slot, static_cast<Pipe>(pipe_[slot]), most(table_.ready_at[slot], start)));
  });
  return ready;
}

WarpSet SubCore::ready_before(Cycle cycle) const {
  WarpSet ready = 0;
  if (warp_count_ == 0) return ready;
  for_each_group([&](unsigned first) {
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kByteLanes; ++lane)
      ready |= static_cast<WarpSet>((table_.ready_at[first + lane] - cycle) >> 63) << (first + lane);
  });
  return ready;
}

Cycle SubCore::first_ready() const {
  Cycle first = kNever;
  for (unsigned slot = 0; slot < (warp_count_ != 0 ? slots_ : 0); ++slot)
    first = std::min(first, table_.ready_at[slot]);
  return first;
}

unsigned SubCore::pick(Cycle now, Counters& counters) {
  WarpSet due = 0;
  for_each_group([&](unsigned first) {
    const ByteLanes cycles = load_lanes(&due_[first]);
    due |= bits_of(equal(smaller(cycles, all_lanes(cycle_in_window(turn_))), cycles)) << first;
  });
  const unsigned slot = scheduler_->pick({due, now, table_, counters});
  if (slot < kMaxWarpsPerSubCore && contains(due, slot)) return slot;
  throw InputError(
      fmt::format("the warp scheduler named by sm.scheduler picked slot {}, which is not ready; pick() must "
                  "return a member of Choice::ready",
                  slot));
}

WarpSet SubCore::throttled_warps() const {
  WarpSet warps = 0;
  for_each_group([&](unsigned first) {
    const ByteLanes absent = equal(load_lanes(&ready_[first]), all_lanes(kAfterWindow));
    warps |= bits_of(~(equal(load_lanes(&throttled_[first]), ByteLanes{}) | absent)) << first;
  });
  return warps;
}

void SubCore::reopen(Pipe pipe, Cycle cycle) {
  Cycle& free_at = free_at_[static_cast<unsigned>(pipe)];
  if (free_at != kNever) return;
  free_at = cycle;
  const ByteLanes free = all_lanes(in_window(cycle - origin_));
  for_each_group([&](unsigned first) {
    const ByteLanes others = ~equal(load_lanes(&pipe_[first]), all_lanes(static_cast<unsigned>(pipe)));
    const ByteLanes closed = load_lanes(&due_[first]);
    const ByteLanes due = smaller(closed, larger(free, load_lanes(&ready_[first])) | others);
    store_lanes(&due_[first], due);
    store_lanes(&throttled_[first], load_lanes(&throttled_[first]) - (closed - due));
  });
  find_next();
}

void SubCore::find_next() {
  turn_ = first_turn([&](unsigned first) { return larger(load_lanes(&due_[first]), all_lanes(earliest_)); });
  if (last_ != kNoSlot) offer(last_, due_[last_]);
}

}  // namespace warpsim
