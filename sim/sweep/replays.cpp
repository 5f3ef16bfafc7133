#include "sim/sweep/replays.h"

#include <fmt/format.h>

#include "traces/formats/trace_file.h"

namespace warpsim::sweep {
namespace {

// Recording, and proving the recording, cost about as much as this many replays save.
constexpr std::size_t kFewestPoints = 8;

// Points share a recording only if they agree on every key that execution itself can see.
std::string group_of(const Point& point, const Config& config) {
  const DeviceLimits limits(config);
  return fmt::format("{} {} {} {} {} {} {}", point.workload, limits.architecture, limits.independent_thread_scheduling,
                     limits.memory_bytes, std::get<std::string>(config.get("exec.stray_reads")),
                     std::get<std::string>(config.get("exec.code")), std::get<std::int64_t>(config.get("host.gpus")));
}

}  // namespace

Replays::Replays(const Sweep& sweep, const std::vector<std::size_t>& points) {
  if (!sweep.session.selection.kernels.empty()) return;  // a recording needs every launch timed
  for (const std::size_t number : points) {
    const Point& point = sweep.points[number];
    // A recording has neither a capture's ranges nor its checks.
    const std::filesystem::path& path = sweep.workloads[point.workload].path;
    if (!formats::trace_kind(path) && path.extension() != ".wcap")
      ++groups_[group_of(point, sweep.config_of(point))].points_left;
  }
}

Replays::Advice Replays::advise(const Point& point, const Config& config) {
  const std::lock_guard lock(mutex_);
  const auto found = groups_.find(group_of(point, config));
  if (found == groups_.end()) return {};
  Group& group = found->second;
  Advice advice{group.replay, !group.tried && group.points_left >= kFewestPoints};
  group.tried = true;
  if (--group.points_left == 0) groups_.erase(found);
  return advice;
}

void Replays::keep(const Point& point, const Config& config, Replay replay) {
  const std::lock_guard lock(mutex_);
  if (const auto found = groups_.find(group_of(point, config)); found != groups_.end()) {
    found->second.replay = std::make_shared<const Replay>(std::move(replay));
  }
}

}  // namespace warpsim::sweep
