#include "models/sm/sub_core.h"

#include <fmt/format.h>

#include <utility>

#include "traces/stream/error.h"

namespace warpsim {
namespace {

// clang-format off
const Param<std::string> kScheduler{{.key = "sm.scheduler", .fallback = "gto", .choices = names_of<WarpScheduler>,
    .doc = "Warp scheduler of each sub-core."}};
// clang-format on

}  // namespace

SubCore::SubCore(const Config& config)
    : tensor(config), scheduler_(make_policy<WarpScheduler>(config[kScheduler], {config})) {}

unsigned SubCore::add_warp() {
  const unsigned slot = lowest_bit(~table_.resident);
  for_each_bit(table_.resident, [&](unsigned other) { table_.older[other] &= ~bit(slot); });
  table_.older[slot] = table_.resident;
  table_.resident |= bit(slot);
  ++warp_count_;
  scheduler_->on_start(slot);
  return slot;
}

void SubCore::remove_warp(unsigned slot) {
  table_.resident &= ~bit(slot);
  --warp_count_;
}

WarpSet SubCore::begin_window(Cycle start, Cycle end, Wheel& wheel) {
  const WarpSet sleeping = distant_;
  wheel_ = wheel.data();
  start_ = start;
  end_ = end;
  for_each_bit(std::exchange(distant_, 0), [&](unsigned slot) { sleep(slot, wake_at_[slot]); });
  return ready_ | (sleeping & ~distant_);
}

Cycle SubCore::first_wake_after_window() const {
  Cycle first = next_cycle_;
  for_each_bit(distant_, [&](unsigned slot) { first = std::min(first, wake_at_[slot]); });
  return first;
}

void SubCore::reopen(Pipe pipe, Cycle cycle) {
  PipeState& state = pipes_[static_cast<unsigned>(pipe)];
  if (state.free_at != kNever) return;
  state.busy -= kNever - cycle;
  state.free_at = cycle;
  if (ready_ != 0) next_cycle_ = std::min(next_cycle_, cycle);
}

void SubCore::refuse_pick(unsigned slot) {
  throw InputError(
      fmt::format("the warp scheduler named by sm.scheduler picked slot {}, which is not ready; pick() must "
                  "return a member of Choice::ready",
                  slot));
}

}  // namespace warpsim
