// One sub-core: when each of its warps has its operands and a free pipe, and so which of them can issue next.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "models/core/byte_lanes.h"
#include "models/core/host_cache.h"
#include "models/memory/time_order.h"
#include "models/sm/tensor_unit.h"
#include "models/sm/warp_scheduler.h"

namespace warpsim {

// A window's cycles, numbered so that each fits a byte and the first after the window is kAfterWindow.
inline constexpr unsigned kAfterWindow = 0xff;
static_assert(kLongestWindow <= kAfterWindow);
constexpr Cycle window_origin(Cycle end) { return end - kAfterWindow; }

// When a sub-core can next issue, and from which warp if it is greedy then oldest. From the highest byte down: the
// cycle in the window; 0 for the warp that issued last, or else one more than its rank; the sub-core; the warp's
// number in the SM. So the least of an SM's turns comes first.
enum class Turn : std::uint32_t {};
constexpr unsigned cycle_in_window(Turn turn) { return static_cast<unsigned>(turn) >> 24; }
constexpr unsigned sub_core_of(Turn turn) { return static_cast<unsigned>(turn) >> 8 & 0xff; }
constexpr unsigned warp_of(Turn turn) { return static_cast<unsigned>(turn) & 0xff; }

// What a copy of the code that issues may take for granted. A usual sub-core has at most kByteLanes slots, and is
// greedy then oldest.
enum class Given : std::uint8_t { nothing, usual, usual_with_avx };

// Times within a window are kept as one byte a warp, so that all warps are looked at together, with no branches.
class alignas(64) SubCore {
 public:
  SubCore(const Config& config, unsigned number);

  // Returns the new warp's slot.
  unsigned add_warp();
  void remove_warp(unsigned slot);
  [[nodiscard]] unsigned warp_count() const { return warp_count_; }
  [[nodiscard]] unsigned warp_number(unsigned slot) const { return warp_of(Turn{name_}) + slot; }
  // Whether the warp in its turn is the scheduler's choice, so that `pick` can be left out.
  [[nodiscard]] bool is_greedy_then_oldest() const { return greedy_then_oldest_; }
  [[nodiscard]] bool is_usual() const { return greedy_then_oldest_ && slots_ <= kByteLanes; }

  // Returns the warps that are ready within the window.
  WarpSet begin_window(Cycle start, Cycle end);
  [[nodiscard]] Turn turn() const { return turn_; }
  [[nodiscard]] Cycle first_ready() const;

  // At `cycle`, which is not in the past, the warp has the operands of `op`. kNever waits for another call.
  [[gnu::always_inline]] void ready_at(unsigned slot, const PlannedOp& op, Cycle cycle, Stall reason) {
    table_.next_op[slot] = &op;
    table_.waits_for[slot] = reason;
    table_.ready_at[slot] = cycle;
    offer(slot, place(slot, op.pipe, cycle));
  }
  // The same in a usual sub-core, for the warp that has just issued, and no sooner than that op's `issue_cycles`.
  [[gnu::always_inline]] void ready_again_at(unsigned slot, Pipe pipe, Cycle cycle) {
    const unsigned name = name_;
    const Turn others = turn_;
    table_.ready_at[slot] = cycle;
    turn_ = least(others, Turn{(place(slot, pipe, cycle) << 24) + name + slot});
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
  [[nodiscard]] unsigned throttled(unsigned slot) const { return throttled_[slot]; }
  [[nodiscard]] WarpSet throttled_warps() const;

  // The warp that was picked issues to the pipe, which takes the next op at `free_at`, no sooner than `now`. kNever
  // leaves that to `reopen`. The warp must then be given a time, parked or removed.
  template <Given kGiven = Given::nothing>
  [[gnu::always_inline]] void issue(unsigned slot, Pipe pipe, Cycle now, Cycle free_at, unsigned issue_cycles = 1) {
    const Cycle origin = origin_;
    const unsigned earliest = in_window(now - origin + issue_cycles);
    free_at_[static_cast<unsigned>(pipe)] = free_at;
    earliest_ = earliest;
    last_ = slot;
    const ByteLanes free = all_lanes(in_window(free_at - origin));
    const ByteLanes next_cycle = all_lanes(now - origin + 1);
    const auto close_pipe = [&](unsigned first) __attribute__((always_inline)) {
      constexpr ByteLanes kSlots{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const ByteLanes before =
          load_lanes(&due_[first]) | equal(kSlots + static_cast<std::uint8_t>(first), all_lanes(slot));
      const ByteLanes closed = free & equal(load_lanes(&pipe_[first]), all_lanes(static_cast<unsigned>(pipe)));
      const ByteLanes due = larger(before, closed);
      store_lanes(&due_[first], due);
      store_lanes(&throttled_[first], load_lanes(&throttled_[first]) + excess(closed, larger(before, next_cycle)));
      return larger(due, all_lanes(earliest));
    };
    if constexpr (kGiven == Given::nothing) {
      turn_ = first_turn(close_pipe);
    } else if constexpr (kGiven == Given::usual) {
      turn_ = turn_of(smallest_pair(close_pipe(0), load_lanes(table_.ranks())));
    } else {
      turn_ = turn_of(smallest_pair_by_avx(close_pipe(0), load_lanes(table_.ranks())));
    }
  }
  void reopen(Pipe pipe, Cycle cycle);

  TensorUnit& tensor() { return tensor_; }
  // Leaves out the end of the table, which is written before it is read.
  void prefetch_state() const { prefetch(this, 8 * kHostLineBytes); }

 private:
  static constexpr unsigned kNoSlot = kMaxWarpsPerSubCore;
  static constexpr Turn kNoTurn{kAfterWindow << 24};
  using Bytes = std::array<std::uint8_t, kMaxWarpsPerSubCore>;

  template <typename Visit>
  [[gnu::always_inline]] void for_each_group(const Visit& visit) const {
    visit(0);
    if (slots_ > kByteLanes) [[unlikely]]
      visit(kByteLanes);
  }
  // Of the oldest warp among those with the first of the cycles that `cycles_of` gives for each group.
  template <typename CyclesOf>
  [[gnu::always_inline]] Turn first_turn(const CyclesOf& cycles_of) const {
    unsigned soonest = ~0U;
    for_each_group([&](unsigned first) __attribute__((always_inline)) {
      soonest = least(soonest, smallest_pair(cycles_of(first), load_lanes(table_.ranks() + first)));
    });
    return turn_of(soonest);
  }
  [[nodiscard]] Turn turn_of(unsigned cycle_and_rank) const {
    return Turn{((cycle_and_rank + 1) << 16) + name_ + table_.with_rank(cycle_and_rank & 0xff)};
  }
  static unsigned in_window(Cycle since_origin) {
    return static_cast<unsigned>(least<Cycle>(since_origin, kAfterWindow));
  }
  // Returns when the warp can issue, in the window.
  [[gnu::always_inline]] unsigned place(unsigned slot, Pipe pipe, Cycle cycle) {
    const unsigned ready = in_window(cycle - origin_);
    const unsigned due = in_window(most(cycle, free_at_[static_cast<unsigned>(pipe)]) - origin_);
    ready_[slot] = static_cast<std::uint8_t>(ready);
    due_[slot] = static_cast<std::uint8_t>(due);
    pipe_[slot] = static_cast<std::uint8_t>(pipe);
    throttled_[slot] = static_cast<std::uint8_t>(due - ready);
    return due;
  }
  [[gnu::always_inline]] void offer(unsigned slot, unsigned due) {
    const unsigned precedence = (table_.rank(slot) + 1) * static_cast<unsigned>(slot != last_);
    turn_ = least(turn_, Turn{(most(due, earliest_) << 24) + (precedence << 16) + name_ + slot});
  }
  [[nodiscard]] WarpSet ready_before(Cycle cycle) const;
  void find_next();

  Bytes ready_{}, due_{};  // when the warp has its operands, and when its pipe is free too
  Bytes pipe_{}, throttled_{};
  Cycle origin_ = 0;
  Turn turn_ = kNoTurn;
  unsigned earliest_ = 0, last_ = kNoSlot;  // of the last issue: the cycle that another can follow at, and its slot
  unsigned slots_, name_;                   // name: the low half of a turn of slot 0
  unsigned warp_count_ = 0;
  bool greedy_then_oldest_;
  std::array<Cycle, kPipeCount> free_at_{};
  WarpTable table_;
  std::unique_ptr<WarpScheduler> scheduler_;
  TensorUnit tensor_;
};

}  // namespace warpsim
