#include "models/sm/decode/step_plans.h"

#include <algorithm>

#include "models/sm/read_only_caches.h"

namespace warpsim {

const StepPlans::Plan& StepPlans::add(State& from, std::uint64_t key, const Step& step, const PipeTimings& timings) {
  Plan& plan = plans_.emplace_back(Plan{key, from.second});
  Scoreboard scoreboard = from.first;
  if (step.jumped) scoreboard.jump(timings);
  plan.ops.reserve(step.ops.size() + 1);
  std::uint32_t code_line = ~std::uint32_t{0};
  for (const Op& op : step.ops) {
    const Pipe pipe = timings[op.kind].pipe;
    const bool on_chip = pipe == Pipe::global && stays_on_chip(records_of(op, step));
    PlannedOp& planned = plan.ops.emplace_back(scoreboard.plan(op, on_chip ? Pipe::shared : pipe, timings));
    if (op.pc >> ReadOnlyCaches::kCodeLineShift != code_line) planned.flags |= PlannedOp::kNewCodeLine;
    code_line = op.pc >> ReadOnlyCaches::kCodeLineShift;
    plan.lowest_pc = std::min(plan.lowest_pc, op.pc);
    plan.highest_pc = std::max(plan.highest_pc, op.pc);
  }
  plan.ops.push_back({.site = step.ops.back().site, .delay = scoreboard.least_delay(), .flags = PlannedOp::kEnd});
  plan.after = &state_of(scoreboard);
  planned_ops_ += plan.ops.size();
  from.second = &plan;
  return plan;
}

}  // namespace warpsim
