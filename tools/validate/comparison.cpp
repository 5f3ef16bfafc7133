#include "tools/validate/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "sim/engine/metrics.h"

namespace warpsim::validate {
namespace {

// Where the two divide waiting differently, one line holds the reasons of each that cover the same ground.
struct StallGroup {
  std::string_view name;
  std::vector<std::string_view> ours;
  std::vector<std::string_view> theirs;
};

const std::vector<StallGroup> kStallGroups{
    {"dependency", {"dependency"}, {"wait"}},
    {"short_scoreboard", {"short_scoreboard"}, {"short_scoreboard"}},
    {"long_scoreboard", {"long_scoreboard"}, {"long_scoreboard"}},
    {"not_selected", {"not_selected"}, {"not_selected"}},
    {"math_pipe", {"math_pipe", "register_bank"}, {"math_pipe_throttle", "dispatch_stall"}},
    {"shared_queue", {"shared_queue"}, {"mio_throttle"}},
    {"global_queue", {"global_queue"}, {"lg_throttle"}},
    {"branch", {"branch"}, {"branch_resolving"}},
    {"instruction_fetch", {"instruction_fetch"}, {"no_instruction", "imc_miss"}},
    {"barrier", {"barrier"}, {"barrier"}},
    {"fence", {"fence"}, {"membar"}},
    {"drain", {"drain"}, {"drain"}},
};

std::string stall_metric(std::string_view reason) {
  return fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", reason);
}

// A hit rate of two counters that both sides have.
struct Ratio {
  std::string_view name, part, whole;
};

constexpr std::array<Ratio, 2> kRatios{{
    {"l1.global_load_hit_rate", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"l2.read_hit_rate", "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum", "lts__t_sectors_srcunit_tex_op_read.sum"},
}};

// How many of the profiler's base units one of ours is.
double base_units_in(std::string_view unit) {
  if (unit == "GB/s") return 1e9;
  return unit == "%" ? 0.01 : 1;
}

SimulatedLaunch mean_of(const std::vector<SimulatedLaunch>& launches, const std::vector<std::size_t>& indices) {
  SimulatedLaunch mean{launches[indices.front()].launch, launches[indices.front()].kernel};
  const auto count = static_cast<double>(indices.size());
  for (const std::size_t index : indices) {
    mean.cycles += launches[index].cycles / count;
    mean.time_ns += launches[index].time_ns / count;
    for (const auto& [name, value] : launches[index].metrics) mean.metrics[name] += value / count;
  }
  return mean;
}

// With a duration alone, the measured cycles are those of the simulated clock: the error is then that of the time.
std::optional<Difference> cycles_of(const SimulatedLaunch& simulated, const MetricMap& measured) {
  if (const auto cycles = find_metric(measured, kCyclesMetric)) return Difference{"cycles", *cycles, simulated.cycles};
  const std::optional<double> duration = find_metric(measured, kDurationMetric);
  if (!duration || simulated.time_ns <= 0) return std::nullopt;
  return Difference{"cycles", *duration * simulated.cycles / simulated.time_ns, simulated.cycles};
}

void add_stalls(const MetricMap& simulated, const MetricMap& measured, double instructions,
                std::vector<Difference>& counters) {
  for (const StallGroup& group : kStallGroups) {
    if (!measured.contains(stall_metric(group.theirs.front()))) continue;
    Difference stall{fmt::format("stall.{}", group.name)};
    for (const auto reason : group.theirs) stall.measured += find_metric(measured, stall_metric(reason)).value_or(0);
    for (const auto reason : group.ours) {
      stall.simulated += find_metric(simulated, fmt::format("stall.{}", reason)).value_or(0) / instructions;
    }
    counters.push_back(stall);
  }
}

std::vector<Difference> counters_of(const MetricMap& simulated, const MetricMap& measured,
                                    const std::vector<DeclaredMetric>& declared) {
  std::vector<Difference> counters;
  MetricMap by_ncu_name;
  for (const auto& [info, kind] : declared) {
    const std::optional<double> ours = find_metric(simulated, info.name), theirs = find_metric(measured, info.ncu_name);
    if (!ours || info.ncu_name.empty() || info.ncu_name == kCyclesMetric || info.name.starts_with("stall.")) continue;
    by_ncu_name.emplace(info.ncu_name, *ours);
    if (theirs) counters.push_back({std::string(info.name), *theirs / base_units_in(info.unit), *ours});
  }
  for (const Ratio& ratio : kRatios) {
    const auto share = [&](const MetricMap& metrics) -> std::optional<double> {
      const auto part = find_metric(metrics, ratio.part), whole = find_metric(metrics, ratio.whole);
      return part && whole && *whole > 0 ? std::optional(*part / *whole) : std::nullopt;
    };
    const auto ours = share(by_ncu_name), theirs = share(measured);
    if (ours && theirs) counters.push_back({std::string(ratio.name), *theirs, *ours});
  }
  const double instructions = find_metric(by_ncu_name, kInstructionsMetric).value_or(0);
  if (instructions > 0) add_stalls(simulated, measured, instructions, counters);
  return counters;
}

std::string shape_text(const Extent& grid, const Extent& block) {
  return fmt::format("grid ({}), block ({})", fmt::join(grid, ", "), fmt::join(block, ", "));
}

}  // namespace

std::optional<double> Difference::error() const {
  if (measured == 0) return simulated == 0 ? std::optional(0.0) : std::nullopt;
  return (simulated - measured) / measured;
}

const Difference* LaunchComparison::counter(std::string_view name) const {
  const auto found = std::ranges::find(counters, name, &Difference::name);
  return found == counters.end() ? nullptr : &*found;
}

std::vector<SimulatedLaunch> simulated_launches(const Database& database, RunId run) {
  Statement rows = database.prepare(
      "SELECT launch, kernel, cycles, time_ns, grid_x, grid_y, grid_z, block_x, block_y, block_z FROM kernel_results "
      "WHERE run_id = ? AND cycles IS NOT NULL ORDER BY launch");
  Statement counters =
      database.prepare("SELECT name, value FROM counters WHERE run_id = ? AND launch = ? AND value IS NOT NULL");
  const auto count = [&](int column) { return static_cast<std::uint64_t>(rows.whole(column)); };
  std::vector<SimulatedLaunch> launches;
  for (rows.with(run); rows.next();) {
    SimulatedLaunch launch{count(0),     rows.text(1), {count(4), count(5), count(6)}, {count(7), count(8), count(9)},
                           rows.real(2), rows.real(3)};
    for (counters.with(run, launch.launch); counters.next();) launch.metrics[counters.text(0)] = counters.real(1);
    launches.push_back(std::move(launch));
  }
  return launches;
}

void compare_launches(const std::vector<SimulatedLaunch>& simulated, std::vector<MeasuredLaunch>& measured,
                      WorkloadComparison& comparison) {
  const std::vector<DeclaredMetric> declared = declared_metrics();
  std::vector<bool> simulated_paired(simulated.size()), measured_paired(measured.size());
  for (const Pairing& pair : match_launches(simulated, measured)) {
    const SimulatedLaunch ours = mean_of(simulated, pair.simulated);
    const MeasuredLaunch& theirs = measured[pair.measured];
    LaunchComparison launch{ours.launch, theirs.id, ours.kernel, cycles_of(ours, theirs.metrics),
                            counters_of(ours.metrics, theirs.metrics, declared)};
    comparison.launches.push_back(std::move(launch));
    measured_paired[pair.measured] = true;
    for (const std::size_t index : pair.simulated) simulated_paired[index] = true;
  }

  for (std::size_t index = 0; index < simulated.size(); ++index) {
    const SimulatedLaunch& launch = simulated[index];
    if (simulated_paired[index]) continue;
    comparison.unmatched.push_back({true, launch.launch, launch.kernel, shape_text(launch.grid, launch.block)});
  }
  std::vector<MeasuredLaunch> left;
  for (std::size_t index = 0; index < measured.size(); ++index) {
    if (!measured_paired[index]) left.push_back(std::move(measured[index]));
  }
  measured = std::move(left);
}

Unmatched unmatched(const MeasuredLaunch& launch) {
  const std::string shape = launch.grid && launch.block ? shape_text(*launch.grid, *launch.block) : "";
  return {false, launch.id, comparable_name(launch.kernel), shape};
}

std::vector<std::string> comparable_metrics() {
  std::vector<std::string> names{std::string(kCyclesMetric), std::string(kDurationMetric), std::string(kClockMetric)};
  for (const DeclaredMetric& metric : declared_metrics()) {
    if (!metric.info.ncu_name.empty()) names.emplace_back(metric.info.ncu_name);
  }
  for (const StallGroup& group : kStallGroups) {
    for (const std::string_view reason : group.theirs) names.push_back(stall_metric(reason));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace warpsim::validate
