// One sub-core: when each of its warps has its operands and a free pipe, and so which of them can issue next.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "models/core/host_cache.h"
#include "models/sm/tensor_unit.h"
#include "models/sm/turns.h"
#include "models/sm/warp_scheduler.h"

namespace warpsim {

// Times within a window are kept as one byte a warp, so that all warps are looked at together, with no branches.
class alignas(64) SubCore {
 public:
  // Keeps `offer` up to date.
  SubCore(const Config& config, unsigned number, Offer& offer);

  // Returns the new warp's slot.
  unsigned add_warp();
  void remove_warp(unsigned slot);
  [[nodiscard]] unsigned warp_count() const { return warp_count_; }
  [[nodiscard]] std::size_t warp_number(std::size_t slot) const { return first_warp_ + slot; }
  // Whether the warp in its turn is the scheduler's choice, so that `pick` can be left out.
  [[nodiscard]] bool is_greedy_then_oldest() const { return greedy_then_oldest_; }
  [[nodiscard]] bool is_usual() const { return greedy_then_oldest_ && slots_ <= kByteLanes; }
  [[nodiscard]] std::size_t slot_in(Turn turn) const { return by_precedence_[precedence_of(turn)]; }

  [[nodiscard]] Start next_start(std::size_t slot) const { return start_of(Forecast{forecasts_[slot]}); }

  // Returns the warps that are ready within the window.
  WarpSet begin_window(Cycle start, Cycle end);
  [[nodiscard]] Cycle first_ready() const;

  // At `cycle`, which is not in the past, the warp has the operands of `op`. kNever waits for another call.
  [[gnu::always_inline]] void ready_at(unsigned slot, const PlannedOp& op, Cycle cycle, Stall reason) {
    table_.next_op[slot] = &op;
    table_.waits_for[slot] = reason;
    table_.ready_at[slot] = cycle;
    offer(slot, place(slot, op.forecast, cycle));
  }
  // For a warp that is new, or has not been given a time since it issued.
  void park(unsigned slot) {
    table_.waits_for[slot] = Stall::sleep;
    table_.ready_at[slot] = kNever;
    ready_[slot] = kAfterWindow;
  }

  // Asks the scheduler, at the sub-core's turn.
  unsigned pick(Cycle now, Counters& counters);
  // How long the warp's pipe has been busy in this window since the warp became ready.
  [[nodiscard]] unsigned throttled(std::size_t slot) const { return throttled_[slot]; }
  [[nodiscard]] WarpSet throttled_warps() const;

  // The warp that was picked issues to the pipe, which takes the next op at `free_at`, no sooner than `now`. kNever
  // leaves that to `reopen`. The warp must then be given a time, parked or removed.
  void issue(unsigned slot, Pipe pipe, Cycle now, Cycle free_at, unsigned issue_cycles = 1);
  // `issue` and `ready_at` in one, for a usual sub-core and a `ready` no sooner than the op's `issue_cycles`. `busy`
  // says the same as `free_at`. Returns the new offer in its first lane, and leaves it to the caller to make.
  WARPSIM_QUICK_LANES PairLanes issue_and_go_on(Turn turn, std::uint8_t slot, const PlannedOp& op, ByteLanes busy,
                                                Cycle free_at, Cycle ready, Forecast next) {
    const ByteLanes own = equal(spread(slot), kLaneNumbers),
                    now = spread(static_cast<std::uint8_t>(cycle_in_window(turn)));
    const ByteLanes free = larger(load_lanes(free_.data()), capped_sum(now, busy));
    const ByteLanes forecasts = replaced(load_lanes(forecasts_.data()), spread(static_cast<std::uint8_t>(next)), own);
    const ByteLanes earliest = capped_sum(now, spread(op.issue_cycles));
    const auto ready_in_window = static_cast<std::uint8_t>(in_window(ready - origin_));
    const ByteLanes before = replaced(load_lanes(due_.data()), spread(ready_in_window), own);
    const ByteLanes due = larger(before, looked_up(free, forecasts));
    const ByteLanes throttled = without(load_lanes(throttled_.data()), own) + excess(due, larger(before, now + 1));
    const ByteLanes precedences = without(load_lanes(table_.ranks()) + 1, own);
    free_at_[static_cast<unsigned>(op.pipe)] = free_at;
    table_.ready_at[slot] = ready;
    ready_[slot] = ready_in_window;
    by_precedence_[0] = slot;
    earliest_ = earliest[0];
    store_lanes(free_.data(), free);
    store_lanes(forecasts_.data(), forecasts);
    store_lanes(due_.data(), due);
    store_lanes(throttled_.data(), throttled);
    return smallest_pair_quickly(larger(due, earliest), precedences);
  }
  void reopen(Pipe pipe, Cycle cycle);

  TensorUnit& tensor() { return tensor_; }
  // Leaves out the end of the table, which is written before it is read.
  void prefetch_state() const { prefetch(this, 9 * kHostLineBytes); }

 private:
  static constexpr unsigned kNoSlot = kMaxWarpsPerSubCore;
  using Bytes = std::array<std::uint8_t, kMaxWarpsPerSubCore>;

  template <typename Visit>
  [[gnu::always_inline]] void for_each_group(const Visit& visit) const {
    visit(0);
    if (slots_ > kByteLanes) [[unlikely]]
      visit(kByteLanes);
  }
  template <typename CyclesOf>
  void offer_oldest(const CyclesOf& cycles_of);
  static unsigned in_window(Cycle since_origin) {
    return static_cast<unsigned>(least<Cycle>(since_origin, kAfterWindow));
  }
  // Returns when the warp can issue, in the window.
  [[gnu::always_inline]] unsigned place(unsigned slot, Forecast forecast, Cycle cycle) {
    const unsigned ready = in_window(cycle - origin_);
    const unsigned due = most<unsigned>(ready, free_[static_cast<unsigned>(forecast) & kForecastPipeBits]);
    ready_[slot] = static_cast<std::uint8_t>(ready);
    due_[slot] = static_cast<std::uint8_t>(due);
    forecasts_[slot] = static_cast<std::uint8_t>(forecast);
    throttled_[slot] = static_cast<std::uint8_t>(due - ready);
    return due;
  }
  [[gnu::always_inline]] void offer(unsigned slot, unsigned due) {
    const unsigned precedence = (table_.rank(slot) + 1) * static_cast<unsigned>(slot != last());
    *offer_ = least(*offer_, static_cast<Offer>((most<unsigned>(due, earliest_) << 8) + precedence));
  }
  // All ones for the warps of a group whose next op is for that pipe.
  [[nodiscard]] ByteLanes bound_for(Pipe pipe, unsigned first) const {
    return equal(load_lanes(&forecasts_[first]) & kForecastPipeBits, all_lanes(static_cast<unsigned>(pipe)));
  }
  [[nodiscard]] unsigned last() const { return by_precedence_[0]; }
  [[nodiscard]] WarpSet ready_before(Cycle cycle) const;
  void find_next();

  Bytes ready_{}, due_{};  // when the warp has its operands, and when its pipe is free too
  Bytes forecasts_{}, throttled_{};
  std::array<std::uint8_t, kByteLanes> free_{};  // `free_at_` in the window, or any cycle since that which has passed
  Cycle origin_ = 0;
  std::array<std::uint8_t, 1 + kMaxWarpsPerSubCore> by_precedence_{kNoSlot};  // slots
  std::uint8_t earliest_ = 0;                                                 // when another op can follow the last
  bool greedy_then_oldest_;
  unsigned slots_, warp_count_ = 0;
  std::size_t first_warp_;
  Offer* offer_;
  std::array<Cycle, kPipeCount> free_at_{};
  WarpTable table_;
  std::unique_ptr<WarpScheduler> scheduler_;
  TensorUnit tensor_;
};

}  // namespace warpsim
