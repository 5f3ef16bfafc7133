// One sub-core: when each of its warps has its operands and a free pipe, and so which of them can issue next.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "models/core/byte_lanes.h"
#include "models/core/host_cache.h"
#include "models/memory/time_order.h"
#include "models/sm/schedulers/greedy.h"
#include "models/sm/tensor_unit.h"

namespace warpsim {

// Times within a window are kept as one byte a warp, so that all warps are looked at together, with no branches.
class alignas(64) SubCore {
 public:
  SubCore(const Config& config, unsigned number);

  // Returns the new warp's slot.
  unsigned add_warp();
  void remove_warp(unsigned slot);
  [[nodiscard]] unsigned warp_count() const { return warp_count_; }

  // Returns the warps that are ready within the window.
  WarpSet begin_window(Cycle start, Cycle end);
  // Orders sub-cores by when they next have something to do, and then by number.
  [[nodiscard]] unsigned turn() const { return turn_; }
  [[nodiscard]] Cycle first_ready() const;

  // At `cycle`, which is not in the past, the warp has the operands of `op`. kNever waits for another call.
  [[gnu::always_inline]] void ready_at(unsigned slot, const PlannedOp& op, Cycle cycle, Stall reason) {
    table_.next_op[slot] = &op;
    table_.waits_for[slot] = reason;
    table_.ready_at[slot] = cycle;
    place(slot, op.pipe, in_window(cycle));
  }
  // At `cycle`, `take_resuming` gives the warp back to the SM.
  void resume_at(unsigned slot, Cycle cycle) {
    resuming_ |= bit(slot);
    table_.waits_for[slot] = Stall::sleep;
    table_.ready_at[slot] = cycle;
    place(slot, Pipe::none, in_window(most(cycle, start_)));
  }
  // For a warp that has just issued or resumed.
  void park(unsigned slot) {
    table_.waits_for[slot] = Stall::sleep;
    table_.ready_at[slot] = kNever;
  }

  // The warps that can go on at the sub-core's turn.
  [[nodiscard]] WarpSet due() const {
    WarpSet eligible = 0;
    for_each_group([&](unsigned first) {
      const ByteLanes both = larger(load_lanes(&ready_[first]), load_lanes(&gate_[first]));
      eligible |= bits_of(equal(smaller(both, all_lanes(turn_ / kMaxSubCores)), both)) << first;
    });
    return eligible;
  }
  [[nodiscard]] bool resumes_any(WarpSet due) const { return (due & resuming_) != 0; }
  WarpSet take_resuming(WarpSet due);

  unsigned pick(WarpSet due, Cycle now, Counters& counters) {
    if (greedy_ != nullptr) [[likely]]
      return greedy_->pick({due, now, table_, counters});
    const unsigned slot = scheduler_->pick({due, now, table_, counters});
    if (slot >= kMaxWarpsPerSubCore || !contains(due, slot)) [[unlikely]]
      refuse_pick(slot);
    return slot;
  }
  // How long the warp's pipe has been busy in this window since the warp became ready.
  [[nodiscard]] unsigned throttled(unsigned slot) const { return throttled_[slot]; }
  [[nodiscard]] WarpSet throttled_warps() const;

  // The warp that was picked issues to the pipe, which takes the next op at `free_at`, no sooner than `now`. kNever
  // leaves that to `reopen`.
  [[gnu::always_inline]] void issue(unsigned slot, Pipe pipe, Cycle now, Cycle free_at, unsigned issue_cycles = 1) {
    earliest_ = in_window(now + issue_cycles);
    free_at_[static_cast<unsigned>(pipe)] = free_at;
    const unsigned free_in_window = in_window(free_at);
    free_[static_cast<unsigned>(pipe)] = static_cast<std::uint8_t>(free_in_window);
    const ByteLanes free = all_lanes(free_in_window), earliest = all_lanes(earliest_);
    ByteLanes soonest = ~ByteLanes{};
    for_each_group([&](unsigned first) {
      constexpr ByteLanes kSlots{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const ByteLanes ready = load_lanes(&ready_[first]) | equal(kSlots, all_lanes((slot - first) & 0xff));
      const ByteLanes closed = free & equal(load_lanes(&pipe_[first]), all_lanes(static_cast<unsigned>(pipe)));
      const ByteLanes gate = larger(load_lanes(&gate_[first]), closed);
      const ByteLanes wanting = larger(ready, earliest);
      store_lanes(&ready_[first], ready);
      store_lanes(&gate_[first], gate);
      store_lanes(&throttled_[first], load_lanes(&throttled_[first]) + excess(closed, wanting));
      soonest = smaller(soonest, larger(wanting, gate));
    });
    turn_ = turn_at(smallest(soonest));
  }
  void reopen(Pipe pipe, Cycle cycle);

  TensorUnit& tensor() { return tensor_; }
  // Leaves out the end of the table, which is written before it is read.
  void prefetch_state() const { prefetch(this, 8 * kHostLineBytes); }

 private:
  static constexpr std::uint8_t kAbsent = 0xff;
  static_assert(kLongestWindow <= kAbsent);
  using Bytes = std::array<std::uint8_t, kMaxWarpsPerSubCore>;

  static constexpr WarpSet bit(unsigned slot) { return WarpSet{1} << slot; }
  [[noreturn]] static void refuse_pick(unsigned slot);

  template <typename Visit>
  [[gnu::always_inline]] void for_each_group(const Visit& visit) const {
    visit(0);
    if (slots_ > kByteLanes) [[unlikely]]
      visit(kByteLanes);
  }
  // Cycles after the window count as its length.
  [[nodiscard]] unsigned in_window(Cycle cycle) const { return static_cast<unsigned>(least(cycle - start_, length_)); }
  [[gnu::always_inline]] void place(unsigned slot, Pipe pipe, unsigned ready) {
    const unsigned gate = free_[static_cast<unsigned>(pipe)];
    const unsigned both = most(ready, gate);
    turn_ = least(turn_, turn_at(most(both, earliest_)));
    ready_[slot] = static_cast<std::uint8_t>(ready);
    gate_[slot] = static_cast<std::uint8_t>(gate);
    pipe_[slot] = static_cast<std::uint8_t>(pipe);
    throttled_[slot] = static_cast<std::uint8_t>(both - ready);
  }
  [[nodiscard]] unsigned turn_at(unsigned cycle_in_window) const { return cycle_in_window * kMaxSubCores + number_; }
  void find_next();

  Bytes ready_{}, gate_{};  // when the warp has its operands, and when its pipe is free
  Bytes pipe_{}, throttled_{};
  Cycle start_ = 0, length_ = 0;
  unsigned turn_ = kAbsent * kMaxSubCores, earliest_ = 0;  // earliest: the cycle after the last issue
  unsigned number_, slots_, warp_count_ = 0;
  WarpSet resuming_ = 0;
  std::array<std::uint8_t, kPipeCount> free_{};  // free_at_, within the window
  std::array<Cycle, kPipeCount> free_at_{};
  std::unique_ptr<WarpScheduler> scheduler_;
  GreedyThenOldest* greedy_;  // the scheduler, if it is of this kind
  WarpTable table_;
  TensorUnit tensor_;
};

}  // namespace warpsim
