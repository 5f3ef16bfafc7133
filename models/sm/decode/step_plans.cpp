#include "models/sm/decode/step_plans.h"

#include <algorithm>
#include <optional>

#include "models/sm/read_only_caches.h"

namespace warpsim {

namespace {

std::optional<StepPlans::Worker::Needs> needs_of(const Op& op, const OpTiming& timing) {
  using enum StepPlans::Worker::Needs;
  const bool has_record = op.record != kNoRecord;
  if ((op.kind == OpClass::load || op.kind == OpClass::store) && has_record) return transfer;
  if (op.kind == OpClass::constant_load && !has_record) return parameter;
  if (timing.pipe == Pipe::shared || timing.pipe == Pipe::global || op.kind == OpClass::fence) {
    return op.kind == OpClass::shuffle || op.kind == OpClass::system_register ? fixed_work : other_work;
  }
  const bool synchronises = timing.pipe == Pipe::none && !timing.plain && op.kind != OpClass::await;
  return synchronises && has_record ? std::optional(record) : std::nullopt;
}

// Only `simple` has to be right.
Start likely_start(const PlannedOp& op, const Record* record) {
  if (op.plain && op.result == 0) return Start::simple;
  if (!op.routed) return Start::other;
  if (op.kind == OpClass::constant_load) return Start::constants;
  const bool is_idle = op.has_record && (record == nullptr || record->mask == 0);
  return op.pipe == Pipe::shared || is_idle ? Start::banks : Start::path;
}

}  // namespace

const StepPlans::Plan& StepPlans::find_exactly(State& from, std::uint64_t key, const Step& step,
                                               const AccessDecoder& accesses, const PipeTimings& timings) {
  const auto is_on_chip = [&](const Op& op) {
    return timings[op.kind].pipe == Pipe::global && stays_on_chip(records_of(op, step));
  };
  const auto agrees = [&](const Worker& worker) { return worker.on_chip == is_on_chip(step.ops[worker.op]); };
  for (const Plan* plan = find(from.second, key); plan != nullptr; plan = find(plan->sibling, key)) {
    if (std::ranges::all_of(plan->workers, agrees)) return *plan;
  }
  Plan& plan = plans_.emplace_back(Plan{key, from.second});
  Scoreboard scoreboard = from.first;
  if (step.jumped) scoreboard.jump(timings);
  plan.ops.reserve(step.ops.size() + 1);
  std::uint32_t code_line = ~std::uint32_t{0};
  for (const Op& op : step.ops) {
    const OpTiming& timing = timings[op.kind];
    const bool on_chip = is_on_chip(op);
    if (const auto needs = needs_of(op, timing)) {
      plan.workers.push_back({static_cast<std::uint32_t>(plan.ops.size()), op.site, op.record, op.visit, *needs,
                              on_chip, AccessDecoder::transfer_of(op), accesses.fixed_work(op)});
    }
    PlannedOp& planned = plan.ops.emplace_back(scoreboard.plan(op, on_chip ? Pipe::shared : timing.pipe, timings));
    planned.forecast = forecast_of(planned.pipe, likely_start(planned, records_of(op, step)));
    if (op.pc >> ReadOnlyCaches::kCodeLineShift != code_line) planned.flags |= PlannedOp::kNewCodeLine;
    code_line = op.pc >> ReadOnlyCaches::kCodeLineShift;
    plan.visits = std::max(plan.visits, op.visit + 1U);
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
