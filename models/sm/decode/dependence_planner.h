// Does what the assembler does: turns the dependences between ops into stall counts and scoreboards.
// Machine code brings its own. A config with longer latencies than it was assembled for lengthens its stalls.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "models/sm/decode/planned_op.h"

namespace warpsim {

// It knows no time but the distance between issues, so all warps that take the same path can share its work.
class DependencePlanner {
 public:
  // The next op is reached by a taken branch.
  void jump(const PipeTimings& timings);
  // Plans the first of `ops`, which goes to `pipe`. The others follow it, and tell how soon its result is needed.
  PlannedOp plan(std::span<const Op> ops, Pipe pipe, const PipeTimings& timings);
  // From the last issue until the warp can go on at all.
  [[nodiscard]] std::uint32_t least_stall() const { return least_stall_; }

  auto operator<=>(const DependencePlanner&) const = default;

 private:
  // Registers that an earlier op has yet to write, or to read.
  struct Hazard {
    enum class Kind : std::uint8_t { fixed_result, quick_result, slow_result, operand };

    Reg first;
    std::uint8_t width;
    Kind kind;
    std::uint8_t scoreboard = Scoreboards::kNone;
    Producer producer = Producer::other_fixed;  // these two for a fixed result,
    int cycles = 0;                             // which is ready so long after the last issue

    [[nodiscard]] bool touches(Reg reg, unsigned count) const {
      return reg != kNoReg && reg < first + width && first < reg + count;
    }
    [[nodiscard]] bool holds_up(const Op& op) const;
    auto operator<=>(const Hazard&) const = default;
  };

  [[nodiscard]] std::uint32_t stall_of(const Op& op, const PipeTimings& timings) const;
  unsigned issue_cycles(const Op& op, const PipeTimings& timings);
  void take_waits(const Op& op, PlannedOp& planned);
  void pass(int cycles, const PipeTimings& timings);
  std::uint8_t add_results(std::span<const Op> ops, Hazard hazard);
  std::uint8_t add_operands(std::span<const Op> ops);
  static unsigned distance_to_use(const Hazard& hazard, std::span<const Op> later);
  [[nodiscard]] std::uint8_t choose_scoreboard(bool slow, unsigned distance, std::span<const Op> later) const;

  std::vector<Hazard> hazards_;  // oldest first
  std::uint32_t least_stall_ = 0;
  Pipe last_pipe_ = Pipe::none;
  std::uint16_t last_interval_ = 1;
  std::array<Reg, 3> reusable_{};  // the register last read in each operand position
  int unread_ = 0;                 // registers that issued ops have yet to read
};

}  // namespace warpsim
