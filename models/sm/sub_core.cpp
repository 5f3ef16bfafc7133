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
    : number_(number),
      slots_(divide_up(config[kMaxWarps], config[kSubCores])),
      scheduler_(make_policy<WarpScheduler>(config[kScheduler], {config})),
      greedy_(dynamic_cast<GreedyThenOldest*>(scheduler_.get())),
      tensor_(config) {
  ready_.fill(kAbsent);
  table_.ready_at.fill(kNever);
}

unsigned SubCore::add_warp() {
  const unsigned slot = lowest_bit(~table_.resident);
  table_.add(slot);
  ++warp_count_;
  scheduler_->on_start(slot);
  return slot;
}

void SubCore::remove_warp(unsigned slot) {
  table_.remove(slot);
  table_.ready_at[slot] = kNever;
  --warp_count_;
}

WarpSet SubCore::begin_window(Cycle start, Cycle end) {
  start_ = start;
  length_ = end - start;
  earliest_ = 0;
  turn_ = turn_at(kAbsent);
  prefetch_soon(scheduler_.get());
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    free_[pipe] = static_cast<std::uint8_t>(in_window(std::max(free_at_[pipe], start)));
  }
  if (warp_count_ == 0) return 0;
  WarpSet ready = 0;
  for (unsigned slot = 0; slot < slots_; ++slot) ready |= static_cast<WarpSet>(table_.ready_at[slot] < end) << slot;
  for_each_bit(ready, [&](unsigned slot) {
    place(slot, static_cast<Pipe>(pipe_[slot]), in_window(std::max(table_.ready_at[slot], start)));
  });
  return ready;
}

Cycle SubCore::first_ready() const {
  Cycle first = kNever;
  for (unsigned slot = 0; slot < (warp_count_ != 0 ? slots_ : 0); ++slot)
    first = std::min(first, table_.ready_at[slot]);
  return first;
}

WarpSet SubCore::take_resuming(WarpSet due) {
  due &= resuming_;
  resuming_ &= ~due;
  for_each_bit(due, [&](unsigned slot) { ready_[slot] = kAbsent; });
  earliest_ = turn_ / kMaxSubCores;
  find_next();
  return due;
}

WarpSet SubCore::throttled_warps() const {
  WarpSet warps = 0;
  for_each_group([&](unsigned first) {
    const ByteLanes absent = equal(load_lanes(&ready_[first]), all_lanes(kAbsent));
    warps |= bits_of(~(equal(load_lanes(&throttled_[first]), ByteLanes{}) | absent)) << first;
  });
  return warps;
}

void SubCore::reopen(Pipe pipe, Cycle cycle) {
  Cycle& free_at = free_at_[static_cast<unsigned>(pipe)];
  if (free_at != kNever) return;
  free_at = cycle;
  free_[static_cast<unsigned>(pipe)] = static_cast<std::uint8_t>(in_window(cycle));
  const ByteLanes free = all_lanes(in_window(cycle));
  for_each_group([&](unsigned first) {
    const ByteLanes others = ~equal(load_lanes(&pipe_[first]), all_lanes(static_cast<unsigned>(pipe)));
    const ByteLanes closed = load_lanes(&gate_[first]);
    const ByteLanes gate = smaller(closed, free | others);
    store_lanes(&gate_[first], gate);
    store_lanes(&throttled_[first],
                load_lanes(&throttled_[first]) - excess(closed, larger(gate, load_lanes(&ready_[first]))));
  });
  find_next();
}

void SubCore::find_next() {
  ByteLanes soonest = all_lanes(kAbsent);
  for_each_group([&](unsigned first) {
    soonest = smaller(soonest, larger(load_lanes(&ready_[first]), load_lanes(&gate_[first])));
  });
  turn_ = turn_at(std::max(smallest(soonest), earliest_));
}

void SubCore::refuse_pick(unsigned slot) {
  throw InputError(
      fmt::format("the warp scheduler named by sm.scheduler picked slot {}, which is not ready; pick() must "
                  "return a member of Choice::ready",
                  slot));
}

}  // namespace warpsim
