#include "models/sm/decode/dependence_planner.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr unsigned kFarAhead = 512;  // ops; a use beyond that, or beyond the step, counts as being this far
// Loads from L1 and beyond never share a scoreboard with quick results, so some are left for each kind.
constexpr unsigned kMostForSlowResults = 4, kMostForQuickResults = 4;

std::uint32_t stall(unsigned cycles, Stall reason) { return static_cast<std::uint32_t>(wait_until(cycles, reason)); }

std::uint32_t stall_after(const Op& op, unsigned issue_cycles, const PipeTimings& timings) {
  if (op.kind == OpClass::branch) {
    return stall(std::max(op.detail == 1 ? timings.jump_cycles : timings.branch_cycles, issue_cycles), Stall::branch);
  }
  if (op.kind == OpClass::converge) return stall(std::max(timings.converge_cycles, issue_cycles), Stall::branch);
  if (op.yields && issue_cycles == 1) return stall(2, Stall::not_selected);
  return stall(issue_cycles, Stall::register_bank);
}

void follow_scoreboards(const Control& control, unsigned latency, PlannedOp& planned) {
  if (planned.unit == ExecutionUnit::arithmetic) {
    planned.unit = ExecutionUnit::special;
    planned.latency = stall(latency, Stall::short_scoreboard);
  }
  planned.result = control.result;
  planned.operands = control.operands;
}

}  // namespace

bool DependencePlanner::Hazard::holds_up(const Op& op) const {
  if (touches(op.result, std::max<unsigned>(op.result_width, 1)) || touches(op.second_result, 1)) return true;
  if (kind == Kind::operand) return false;
  for (std::size_t source = 0; source < op.sources.size(); ++source) {
    if (touches(op.sources[source], 1U + op.extra_width[source])) return true;
  }
  return touches(op.guard, 1);
}

void DependencePlanner::jump(const PipeTimings& timings) {
  reusable_ = {};
  unread_ = 0;
  least_stall_ = std::max(least_stall_, stall(timings.jump_cycles, Stall::branch));
}

PlannedOp DependencePlanner::plan(std::span<const Op> ops, Pipe pipe, const PipeTimings& timings) {
  const Op& op = ops.front();
  const OpTiming timing = timings.of(op);
  const bool arithmetic = timing.unit == ExecutionUnit::arithmetic;
  const unsigned conflicts = arithmetic ? timings.bank_conflict_cycles(op) : 0;
  PlannedOp planned{.stall = stall_of(op, timings),
                    .visit = op.visit,
                    .interval = static_cast<std::uint16_t>(std::min(timing.interval + conflicts, 0xffffU)),
                    .unit = timing.unit,
                    .pipe = pipe,
                    .throttle = stall_when_busy(pipe),
                    .kind = op.kind,
                    .detail = op.detail,
                    .has_record = op.record != kNoRecord,
                    .commits = op.control.commits,
                    .counted = op.control.counted,
                    .site = op.site,
                    .pc = op.pc,
                    .amount = op.amount,
                    .offset = op.offset};
  take_waits(op, planned);
  if (op.kind == OpClass::await) {
    planned.flags |= PlannedOp::kAwait;
    return planned;
  }

  pass(static_cast<int>(std::max<Cycle>(cycle_of(planned.stall), pipe == last_pipe_ ? last_interval_ : 1)), timings);
  if (arithmetic) planned.issue_cycles = static_cast<std::uint8_t>(issue_cycles(op, timings));
  least_stall_ = stall_after(op, std::max<unsigned>(1 + conflicts, planned.issue_cycles), timings);
  if (op.control.stall > cycle_of(least_stall_)) least_stall_ = stall(op.control.stall, Stall::dependency);
  last_pipe_ = pipe;
  const bool fixed = timing.producer != Producer::variable && (arithmetic || op.kind == OpClass::tensor);
  last_interval_ = arithmetic || fixed ? planned.interval : 1;

  using enum Hazard::Kind;
  if (fixed) {
    add_results(
        ops,
        {.kind = fixed_result, .producer = timing.producer, .cycles = static_cast<int>(timing.latency + conflicts)});
  } else if (op.control.given) {
    follow_scoreboards(op.control, timing.latency + conflicts, planned);
  } else if (arithmetic) {
    planned.unit = ExecutionUnit::special;
    planned.result = add_results(ops, {.kind = quick_result});
    planned.latency = stall(timing.latency + conflicts, Stall::short_scoreboard);
  } else if (timing.unit == ExecutionUnit::load_store) {
    planned.result = add_results(ops, {.kind = pipe == Pipe::global ? slow_result : quick_result});
    planned.operands = add_operands(ops);
  }
  return planned;
}

std::uint32_t DependencePlanner::stall_of(const Op& op, const PipeTimings& timings) const {
  const Producer consumer = timings[op.kind].producer;
  int ready = 0;
  for (const Hazard& hazard : hazards_) {
    if (hazard.kind != Hazard::Kind::fixed_result) continue;
    const bool crosses = (hazard.producer == Producer::alu && consumer == Producer::fma) ||
                         (hazard.producer == Producer::fma && consumer == Producer::alu);
    const int cycles = hazard.cycles + static_cast<int>(crosses ? timings.crossing_delay : 0);
    if (hazard.touches(op.guard, 1)) ready = std::max(ready, cycles + static_cast<int>(timings.guard_delay));
    for (std::size_t source = 0; source < op.sources.size(); ++source) {
      if (hazard.touches(op.sources[source], 1U + op.extra_width[source])) ready = std::max(ready, cycles);
    }
  }
  return std::max(least_stall_, stall(static_cast<unsigned>(ready), Stall::dependency));
}

// Reads may run behind issue by less than a cycle's worth. Beyond that, the sub-core waits for them.
unsigned DependencePlanner::issue_cycles(const Op& op, const PipeTimings& timings) {
  const auto least = static_cast<int>(timings[op.kind].issue_cycles);
  if (timings.register_reads == 0) return least;
  for (std::size_t index = 0; index < reusable_.size(); ++index) {
    const Reg source = op.sources[index];
    if (source < general_reg(0)) continue;
    const bool repeated = std::count(op.sources.begin(), op.sources.begin() + index, source) != 0;
    const bool reused = op.control.given ? (op.reused >> index & 1) != 0 : source == reusable_[index];
    if (!repeated && !reused) unread_ += 1 + op.extra_width[index];
    reusable_[index] = source;
  }
  std::ranges::replace(reusable_, op.result, kNoReg);
  const int cycles = std::max(least, unread_ / timings.register_reads);
  unread_ = std::max(unread_ - cycles * timings.register_reads, 0);
  return cycles;
}

// A wait for a scoreboard ends every hazard that shares it.
void DependencePlanner::take_waits(const Op& op, PlannedOp& planned) {
  unsigned waits = op.control.waits;
  for (const Hazard& hazard : hazards_) {
    if (hazard.scoreboard != Scoreboards::kNone && hazard.holds_up(op)) waits |= 1U << hazard.scoreboard;
  }
  std::erase_if(hazards_, [&](const Hazard& hazard) { return (waits >> hazard.scoreboard & 1) != 0; });
  planned.waits = static_cast<std::uint8_t>(waits);
  for (std::uint8_t& wait : planned.first_waits) {
    if (waits != 0) wait = static_cast<std::uint8_t>(lowest_bit(waits));
    waits &= waits - 1;
  }
  if (waits != 0) planned.flags |= PlannedOp::kManyWaits;
}

// Forgets the fixed results that no later op can be too early for.
void DependencePlanner::pass(int cycles, const PipeTimings& timings) {
  for (Hazard& hazard : hazards_) hazard.cycles -= hazard.kind == Hazard::Kind::fixed_result ? cycles : 0;
  std::erase_if(hazards_, [&](const Hazard& hazard) {
    const unsigned slack = timings.crossing_delay + (hazard.first < uniform_reg(0) ? timings.guard_delay : 0);
    return hazard.kind == Hazard::Kind::fixed_result && hazard.cycles + static_cast<int>(slack) <= 1;
  });
}

// Notes the op's results as hazards like `hazard`, and returns their scoreboard.
std::uint8_t DependencePlanner::add_results(std::span<const Op> ops, Hazard hazard) {
  const Op& op = ops.front();
  for (const Reg result : {op.result, op.second_result}) {
    if (result == kNoReg) continue;
    hazard.first = result;
    hazard.width = result == op.result ? std::max<std::uint8_t>(op.result_width, 1) : 1;
    if (hazard.kind != Hazard::Kind::fixed_result && hazard.scoreboard == Scoreboards::kNone) {
      hazard.scoreboard = choose_scoreboard(hazard.kind == Hazard::Kind::slow_result,
                                            distance_to_use(hazard, ops.subspan(1)), ops.subspan(1));
    }
    std::erase_if(hazards_, [&](const Hazard& older) { return older.first == result && older.width <= hazard.width; });
    hazards_.push_back(hazard);
  }
  return hazard.scoreboard;
}

// The load/store unit reads an op's registers only as it leaves the queue. That needs a scoreboard if one of them is
// overwritten before the op's result has been waited for.
std::uint8_t DependencePlanner::add_operands(std::span<const Op> ops) {
  const Op& op = ops.front();
  const std::span later = ops.subspan(1);
  const unsigned result_used =
      op.result == kNoReg
          ? kFarAhead
          : distance_to_use({op.result, std::max<std::uint8_t>(op.result_width, 1), Hazard::Kind::quick_result}, later);
  std::uint8_t scoreboard = Scoreboards::kNone;
  for (std::size_t source = 0; source < op.sources.size(); ++source) {
    if (op.sources[source] < general_reg(0)) continue;
    Hazard hazard{op.sources[source], static_cast<std::uint8_t>(1 + op.extra_width[source]), Hazard::Kind::operand};
    const unsigned overwritten = distance_to_use(hazard, later);
    if (overwritten >= result_used) continue;
    if (scoreboard == Scoreboards::kNone) scoreboard = choose_scoreboard(false, overwritten, later);
    hazard.scoreboard = scoreboard;
    hazards_.push_back(hazard);
  }
  return scoreboard;
}

unsigned DependencePlanner::distance_to_use(const Hazard& hazard, std::span<const Op> later) {
  for (unsigned distance = 0; distance < std::min<std::size_t>(later.size(), kFarAhead); ++distance) {
    if (hazard.holds_up(later[distance])) return distance;
  }
  return kFarAhead;
}

// Ops that share a scoreboard are all waited for as soon as one is needed. So an op joins those that are needed at
// about the same time, takes a free scoreboard if there are none such, and failing that joins the nearest.
std::uint8_t DependencePlanner::choose_scoreboard(bool slow, unsigned distance, std::span<const Op> later) const {
  std::array<unsigned, Scoreboards::kCount> needed_at{};
  needed_at.fill(kFarAhead);
  unsigned in_use = 0, alike = 0;
  for (const Hazard& hazard : hazards_) {
    if (hazard.scoreboard == Scoreboards::kNone) continue;
    in_use |= 1U << hazard.scoreboard;
    if ((hazard.kind == Hazard::Kind::slow_result) != slow) continue;
    alike |= 1U << hazard.scoreboard;
    needed_at[hazard.scoreboard] = std::min(needed_at[hazard.scoreboard], distance_to_use(hazard, later));
  }
  unsigned nearest = Scoreboards::kNone, gap = ~0U;
  for_each_bit(alike, [&](unsigned number) {
    const unsigned apart = std::max(needed_at[number], distance) - std::min(needed_at[number], distance);
    if (apart <= gap) nearest = number;
    gap = std::min(gap, apart);
  });
  const bool may_take = lowest_bit(~in_use) < Scoreboards::kCount &&
                        count_bits(alike) < (slow ? kMostForSlowResults : kMostForQuickResults);
  const bool close_enough = distance < kFarAhead && gap <= distance / 8;
  return static_cast<std::uint8_t>(may_take && !close_enough ? lowest_bit(~in_use) : nearest);
}

}  // namespace warpsim
