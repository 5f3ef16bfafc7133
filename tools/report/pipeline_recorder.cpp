#include "tools/report/pipeline_recorder.h"

#include <algorithm>

#include "sim/results/stall_names.h"

namespace warpsim::report {
namespace {

constexpr std::string_view kTable = R"(
CREATE TABLE IF NOT EXISTS pipeline_events (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  sm INTEGER NOT NULL,
  sub_core INTEGER NOT NULL,
  block INTEGER NOT NULL,
  warp INTEGER NOT NULL,
  cycle INTEGER NOT NULL,  -- from the launch's first issue on this SM
  cycles INTEGER NOT NULL,
  site INTEGER NOT NULL,  -- the instruction that issued or waited
  mask INTEGER,  -- the active lanes of an issue
  stall TEXT  -- NULL for an issue
))";

}  // namespace

void PipelineRecorder::issued(const ObservedWarp& warp, Cycle cycle, std::uint32_t site, LaneMask mask) {
  keep({warp, cycle, cycle + 1, site, mask, std::nullopt});
}

void PipelineRecorder::stalled(const ObservedWarp& warp, Cycle from, Cycle until, std::uint32_t site, Stall reason) {
  keep({warp, from, until, site, 0, reason});
}

void PipelineRecorder::keep(const Event& event) {
  if (wanted_) return;
  auto& [origin, events] = running_[event.warp.launch];
  if (!origin && !event.reason) origin = event.from;
  if (!origin || (event.until > *origin + span_.from && event.from < *origin + span_.from + span_.cycles)) {
    events.push_back(event);
  }
}

void PipelineRecorder::on_launch(const LaunchReport& report) {
  if (!report.result) return;
  auto watched = running_.extract(report.result->id);
  if (watched && report.launch == span_.launch) wanted_ = std::move(watched.mapped());
}

std::size_t PipelineRecorder::store(const Database& database, RunId run) const {
  if (!wanted_ || !wanted_->origin) return 0;
  const Cycle origin = *wanted_->origin, first = origin + span_.from;
  const auto reasons = stall_names();
  std::size_t rows = 0;
  Transaction transaction(database);
  database.execute(kTable);
  Statement insert = database.prepare("INSERT INTO pipeline_events VALUES (" + sql_parameters(11) + ")");
  for (const auto& [warp, start, end, site, mask, reason] : wanted_->events) {
    const Cycle from = std::max(start, first), until = std::min(end, first + span_.cycles);
    if (from >= until) continue;
    insert.run(run, span_.launch, span_.sm, warp.sub_core, warp.block, warp.index, from - origin, until - from, site,
               reason ? std::nullopt : std::optional(mask),
               reason ? std::optional(reasons.at(static_cast<std::size_t>(*reason))) : std::nullopt);
    ++rows;
  }
  transaction.commit();
  return rows;
}

}  // namespace warpsim::report
