#include "models/sm/decode/scoreboard.h"

#include <algorithm>

namespace warpsim {
namespace {

std::uint32_t delay(unsigned cycles, Stall reason) { return static_cast<std::uint32_t>(stamp(cycles, reason)); }

std::uint32_t delay_after(const Op& op, unsigned issue_cycles, const PipeTimings& timings) {
  if (op.kind == OpClass::branch) {
    return delay(std::max(op.detail == 1 ? timings.jump_cycles : timings.branch_cycles, issue_cycles), Stall::branch);
  }
  if (op.kind == OpClass::converge) return delay(std::max(timings.converge_cycles, issue_cycles), Stall::branch);
  return delay(issue_cycles, Stall::register_bank);
}

bool has_variable_latency(const Op& op, const OpTiming& timing) {
  if (op.kind == OpClass::tensor) return true;
  return timing.producer == Producer::variable || timing.pipe == Pipe::shared || timing.pipe == Pipe::global;
}

}  // namespace

void Scoreboard::jump(const PipeTimings& timings) {
  reusable_ = {};
  unread_ = 0;
  least_delay_ = std::max(least_delay_, delay(timings.jump_cycles, Stall::branch));
}

PlannedOp Scoreboard::plan(const Op& op, Pipe pipe, const PipeTimings& timings) {
  const OpTiming& timing = timings[op.kind];
  const bool writes = op.result != kNoReg || op.second_result != kNoReg;
  const bool needs_slot = writes && has_variable_latency(op, timing);
  const unsigned conflicts = timing.plain ? timings.bank_conflict_cycles(op) : 0;
  PlannedOp planned{.site = op.site,
                    .delay = delay_of(op, timings),
                    .interval = static_cast<std::uint16_t>(timing.interval + conflicts),
                    .visit = op.visit,
                    .has_record = op.record != kNoRecord,
                    .plain = timing.plain,
                    .routed = op.kind == OpClass::load || op.kind == OpClass::store || timing.pipe == Pipe::shared,
                    .pipe = pipe,
                    .throttle = stall_when_busy(pipe),
                    .kind = op.kind,
                    .detail = op.detail,
                    .pc = op.pc,
                    .amount = op.amount,
                    .offset = op.offset,
                    .more_waits = take_waits(op, needs_slot)};
  planned.busy = busy_lanes(pipe, planned.interval);
  for (std::uint8_t& wait : planned.waits) {
    if (planned.more_waits != 0) wait = static_cast<std::uint8_t>(lowest_bit(planned.more_waits));
    planned.more_waits &= planned.more_waits - 1;
  }
  if (planned.more_waits != 0) planned.flags |= PlannedOp::kMoreWaits;
  if (op.kind == OpClass::await) {
    planned.flags |= PlannedOp::kAwait;
    return planned;
  }

  pass(static_cast<int>(std::max<Cycle>(cycle_of(planned.delay), pipe == last_pipe_ ? last_interval_ : 1)), timings);
  if (timing.plain) planned.issue_cycles = static_cast<std::uint8_t>(issue_cycles(op, timings));
  least_delay_ = delay_after(op, std::max<unsigned>(1 + conflicts, planned.issue_cycles), timings);
  last_pipe_ = pipe;
  last_interval_ = timing.plain ? planned.interval : 1;
  if (needs_slot) {
    planned.result = static_cast<std::uint8_t>(lowest_bit(~slots_in_use()));
    if (timing.plain) planned.latency = delay(timing.latency + conflicts, Stall::short_scoreboard);
  } else if (!timing.plain) {
    return planned;
  }
  const int cycles = needs_slot ? 0 : static_cast<int>(timing.latency + conflicts);
  const auto note_write = [&](Reg first, std::uint8_t width) {
    if (first == kNoReg) return;
    std::erase_if(writes_, [&](const Write& write) { return write.first == first && write.width <= width; });
    writes_.push_back({first, width, planned.result, timing.producer, cycles});
  };
  note_write(op.result, std::max<std::uint8_t>(op.result_width, 1));
  note_write(op.second_result, 1);
  return planned;
}

std::uint32_t Scoreboard::delay_of(const Op& op, const PipeTimings& timings) const {
  const Producer consumer = timings[op.kind].producer;
  int ready = 0;
  for (const Write& write : writes_) {
    if (write.slot != 0) continue;
    const bool crosses = (write.producer == Producer::alu && consumer == Producer::fma) ||
                         (write.producer == Producer::fma && consumer == Producer::alu);
    const int cycles = write.cycles + static_cast<int>(crosses ? timings.crossing_delay : 0);
    if (write.touches(op.guard, 1)) ready = std::max(ready, cycles + static_cast<int>(timings.guard_delay));
    for (std::size_t source = 0; source < op.sources.size(); ++source) {
      if (write.touches(op.sources[source], 1U + op.extra_width[source])) ready = std::max(ready, cycles);
    }
  }
  return std::max(least_delay_, delay(static_cast<unsigned>(ready), Stall::dependency));
}

// Reads may run behind issue by less than a cycle's worth. Beyond that, the sub-core waits for them.
unsigned Scoreboard::issue_cycles(const Op& op, const PipeTimings& timings) {
  const auto least = static_cast<int>(timings[op.kind].issue_cycles);
  if (timings.register_reads == 0) return least;
  for (std::size_t index = 0; index < reusable_.size(); ++index) {
    const Reg source = op.sources[index];
    if (source < general_reg(0)) continue;
    const bool repeated = std::count(op.sources.begin(), op.sources.begin() + index, source) != 0;
    if (!repeated && source != reusable_[index]) unread_ += 1 + op.extra_width[index];
    reusable_[index] = source;
  }
  std::ranges::replace(reusable_, op.result, kNoReg);
  const int cycles = std::max(least, unread_ / timings.register_reads);
  unread_ = std::max(unread_ - cycles * timings.register_reads, 0);
  return cycles;
}

// Frees the slots whose registers the op reads or writes, and the oldest one if it would find none for itself.
std::uint64_t Scoreboard::take_waits(const Op& op, bool needs_slot) {
  std::uint64_t slots = 0;
  for (const Write& write : writes_) {
    bool waits = write.touches(op.guard, 1) || write.touches(op.second_result, 1) ||
                 write.touches(op.result, std::max<unsigned>(op.result_width, 1));
    for (std::size_t source = 0; source < op.sources.size(); ++source) {
      waits |= write.touches(op.sources[source], 1U + op.extra_width[source]);
    }
    if (waits && write.slot != 0) slots |= std::uint64_t{1} << write.slot;
  }
  if (needs_slot && slots == 0 && ~slots_in_use() == 0) {
    slots = std::uint64_t{1} << std::ranges::find_if(writes_, [](const Write& write) { return write.slot != 0; })->slot;
  }
  std::erase_if(writes_, [&](const Write& write) { return (slots >> write.slot & 1) != 0; });
  return slots;
}

std::uint64_t Scoreboard::slots_in_use() const {
  std::uint64_t slots = 1;
  for (const Write& write : writes_) slots |= std::uint64_t{1} << write.slot;
  return slots;
}

// Forgets the fixed results that no later op can be too early for.
void Scoreboard::pass(int cycles, const PipeTimings& timings) {
  for (Write& write : writes_) write.cycles -= write.slot == 0 ? cycles : 0;
  std::erase_if(writes_, [&](const Write& write) {
    const unsigned slack = timings.crossing_delay + (write.first < uniform_reg(0) ? timings.guard_delay : 0);
    return write.slot == 0 && write.cycles + static_cast<int>(slack) <= 1;
  });
}

}  // namespace warpsim
