// The results that a warp has under way, and from those what each of its next ops must wait for.
#pragma once

#include <compare>
#include <vector>

#include "models/sm/decode/planned_op.h"

namespace warpsim {

// It knows no time but the distance between issues, so all warps that take the same path can share its work.
class Scoreboard {
 public:
  // The next op is reached by a taken branch.
  void jump(const PipeTimings& timings);
  // Plans the warp's next op, which goes to `pipe`.
  PlannedOp plan(const Op& op, Pipe pipe, const PipeTimings& timings);
  // From the last issue until the warp can go on at all.
  [[nodiscard]] std::uint32_t least_delay() const { return least_delay_; }

  auto operator<=>(const Scoreboard&) const = default;

 private:
  struct Write {
    Reg first;
    std::uint8_t width;
    std::uint8_t slot;  // 0 if its latency is fixed,
    Producer producer;
    int cycles;  // and then it is ready so long after the last issue

    [[nodiscard]] bool touches(Reg reg, unsigned count) const {
      return reg != kNoReg && reg < first + width && first < reg + count;
    }
    auto operator<=>(const Write&) const = default;
  };

  [[nodiscard]] std::uint32_t delay_of(const Op& op, const PipeTimings& timings) const;
  unsigned issue_cycles(const Op& op, const PipeTimings& timings);
  std::uint64_t take_waits(const Op& op, bool needs_slot);
  [[nodiscard]] std::uint64_t slots_in_use() const;
  void pass(int cycles, const PipeTimings& timings);

  std::vector<Write> writes_;  // oldest first
  std::uint32_t least_delay_ = 0;
  Pipe last_pipe_ = Pipe::none;
  std::uint16_t last_interval_ = 1;
  std::array<Reg, 3> reusable_{};  // the register last read in each operand position
  int unread_ = 0;                 // registers that issued ops have yet to read
};

}  // namespace warpsim
