// One sub-core: which of its warps are ready, when the others wake, and which pipes are free.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "models/memory/time_order.h"
#include "models/sm/pipes.h"
#include "models/sm/tensor_unit.h"
#include "models/sm/warp_scheduler.h"

namespace warpsim {

class SubCore {
 public:
  explicit SubCore(const Config& config);

  // Returns the new warp's slot.
  unsigned add_warp();
  void remove_warp(unsigned slot);
  [[nodiscard]] unsigned warp_count() const { return warp_count_; }

  // The warps that wake at each cycle of a window. It is empty before and after, so the caller lends one.
  using Wheel = std::array<WarpSet, kLongestWindow>;
  // Returns the warps that are ready or wake within the window.
  WarpSet begin_window(Cycle start, Cycle end, Wheel& wheel);
  // The next cycle at which something can happen, in this window or later.
  [[nodiscard]] Cycle next_cycle() const { return next_cycle_; }
  [[nodiscard]] Cycle first_wake_after_window() const;

  // At `cycle` the warp is ready to issue `op` to `pipe`.
  void ready_at(unsigned slot, const Op& op, Pipe pipe, Cycle cycle, bool long_wait) {
    table_.next_op[slot] = &op;
    table_.waiting_long |= static_cast<WarpSet>(long_wait) << slot;
    pipe_of_[slot] = pipe;
    wants_[static_cast<unsigned>(pipe)] |= bit(slot);
    sleep(slot, cycle);
  }
  // At `cycle`, `wake` gives the warp back to the SM.
  void resume_at(unsigned slot, Cycle cycle) {
    resuming_ |= bit(slot);
    park(slot);
    sleep(slot, cycle);
  }
  void park(unsigned slot) { table_.waiting_long |= bit(slot); }

  // Makes the warps that are due ready, and calls `resume(slot)` for those that asked for it.
  template <typename Resume>
  void wake(Cycle now, const Resume& resume) {
    WarpSet& due = wheel_[now - start_];
    while (due != 0) {
      const unsigned slot = lowest_bit(due);
      due &= due - 1;
      table_.waiting_long &= ~bit(slot);
      if (contains(resuming_, slot)) [[unlikely]] {
        resuming_ &= ~bit(slot);
        resume(slot);
        continue;
      }
      ready_ |= bit(slot);
      busy_mark_[slot] = pipes_[static_cast<unsigned>(pipe_of_[slot])].busy_before(now);
    }
    occupied_[(now - start_) / 64] &= ~(std::uint64_t{1} << (now - start_) % 64);
  }

  // The slot that issues now, or -1. Either way the sub-core's next cycle is settled, until `ready_at` moves it.
  [[gnu::always_inline]] int select(Cycle now, Counters& counters) {
    WarpSet eligible = 0;
    Cycle first_free = kNever;
    for (WarpSet left = ready_; left != 0;) {
      const auto pipe = static_cast<unsigned>(pipe_of_[lowest_bit(left)]);
      const Cycle free_at = pipes_[pipe].free_at;
      eligible |= free_at <= now ? wants_[pipe] & ready_ : 0;
      first_free = std::min(first_free, free_at);
      left &= ~wants_[pipe];
    }
    if (eligible == 0) {
      next_cycle_ = std::min(first_free, next_on_wheel(now));
      return -1;
    }
    unsigned slot = scheduler_->pick({eligible, now, table_, counters});
    if (slot >= kMaxWarpsPerSubCore || !contains(eligible, slot)) [[unlikely]]
      refuse_pick(slot);
    ready_ &= ~bit(slot);
    wants_[static_cast<unsigned>(pipe_of_[slot])] &= ~bit(slot);
    next_cycle_ = ready_ != 0 ? now + 1 : next_on_wheel(now);
    return static_cast<int>(slot);
  }
  [[nodiscard]] Pipe pipe_of(unsigned slot) const { return pipe_of_[slot]; }
  // How long the warp's pipe has been busy since the warp became ready.
  [[nodiscard]] Cycle throttled(unsigned slot) const {
    return pipes_[static_cast<unsigned>(pipe_of_[slot])].busy - busy_mark_[slot];
  }

  // The pipe, which has just taken an op, takes the next at `free_at`. kNever leaves that to `reopen`.
  void occupy(Pipe pipe, Cycle now, Cycle free_at) {
    PipeState& state = pipes_[static_cast<unsigned>(pipe)];
    state.free_at = std::max(free_at, now + 1);
    state.busy += state.free_at - (now + 1);
  }
  void reopen(Pipe pipe, Cycle cycle);

  TensorUnit tensor;

 private:
  struct PipeState {
    Cycle free_at = 0;
    Cycle busy = 0;  // in all, up to free_at

    [[nodiscard]] Cycle busy_before(Cycle now) const { return busy - (std::max(free_at, now) - now); }
  };

  static constexpr WarpSet bit(unsigned slot) { return WarpSet{1} << slot; }
  [[noreturn]] static void refuse_pick(unsigned slot);

  void sleep(unsigned slot, Cycle cycle) {
    if (cycle >= end_) {
      distant_ |= bit(slot);
      wake_at_[slot] = cycle;
      return;
    }
    wheel_[cycle - start_] |= bit(slot);
    occupied_[(cycle - start_) / 64] |= std::uint64_t{1} << (cycle - start_) % 64;
    next_cycle_ = std::min(next_cycle_, cycle);
  }
  [[nodiscard]] Cycle next_on_wheel(Cycle now) const {
    for (Cycle word = (now - start_) / 64; word < occupied_.size(); ++word) {
      if (occupied_[word] != 0) return start_ + word * 64 + lowest_bit(occupied_[word]);
    }
    return kNever;
  }

  Cycle next_cycle_ = kNever, start_ = 0, end_ = 0;
  WarpSet ready_ = 0, resuming_ = 0, distant_ = 0;  // distant: wakes after this window
  unsigned warp_count_ = 0;
  std::array<std::uint64_t, kLongestWindow / 64> occupied_{};  // a bit for each entry of wheel_ that has warps
  WarpSet* wheel_ = nullptr;
  std::unique_ptr<WarpScheduler> scheduler_;
  std::array<Pipe, kMaxWarpsPerSubCore> pipe_of_{};
  std::array<WarpSet, kPipeCount> wants_{};
  std::array<PipeState, kPipeCount> pipes_{};
  std::array<Cycle, kMaxWarpsPerSubCore> busy_mark_{}, wake_at_{};
  WarpTable table_;
};

}  // namespace warpsim
