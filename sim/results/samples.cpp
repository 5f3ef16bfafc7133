#include "sim/results/samples.h"

#include <algorithm>
#include <array>

#include "sim/engine/utilization.h"

namespace warpsim {
namespace {

constexpr std::array<std::string_view, 8> kSampledResources{"issue",  "fp32",         "fp64",         "fp16",
                                                            "tensor", "l1_bandwidth", "l2_bandwidth", "dram_bandwidth"};

// For each column, the cycles so far at full capacity.
std::vector<double> busy_cycles(const Counters& counters, const Config& config) {
  const auto whole = [&](std::string_view key) { return static_cast<double>(std::get<std::int64_t>(config.get(key))); };
  const auto per_sm = [&](std::string_view name) {
    return static_cast<double>(counters.named(name)) / whole("sm.count");
  };
  std::vector busy{per_sm("sm.active_cycles"), per_sm("sm.warp_cycles") / whole("sm.max_warps")};
  for (const std::string_view name : kSampledResources) {
    busy.push_back(std::ranges::find(resources(), name, &Resource::name)->busy_cycles(counters, config));
  }
  return busy;
}

}  // namespace

void write_samples(Statement& insert, RunId run, const LaunchReport& report, const Config& config) {
  const LaunchResult& result = *report.result;
  // Counted back from the end, because a launch's start-up may hide behind the work ahead of it.
  const auto ns_at = [&](Cycle cycle) {
    return report.place.end_ns - result.time_ns * (1 - static_cast<double>(cycle) / static_cast<double>(result.cycles));
  };
  Cycle from = 0;
  std::vector<double> before = busy_cycles(Counters(), config);
  const auto write_until = [&](Cycle until, const Counters& counters) {
    if (until <= from) return;
    std::vector<double> after = busy_cycles(counters, config);
    insert.with(run, report.launch, ns_at(from), ns_at(until));
    for (std::size_t column = 0; column < after.size(); ++column) {
      // Work is counted when it is booked, so what does not fit this interval is done in the next.
      const auto length = static_cast<double>(until - from);
      if (until < result.cycles) after[column] = std::min(after[column], before[column] + length);
      insert.add((after[column] - before[column]) / length);
    }
    insert.finish();
    before = std::move(after);
    from = until;
  };
  // Nothing runs during the fixed start. A launch too short to have a curve is left as one interval.
  const auto start = static_cast<Cycle>(std::get<std::int64_t>(config.get("launch.start_cycles")));
  if (result.samples.size() > 1 && start < result.samples.front().cycle) write_until(start, Counters());
  for (const CounterSample& sample : result.samples) {
    // An estimate's samples cover only the part that was simulated.
    if (!report.estimated && sample.cycle < result.cycles) write_until(sample.cycle, sample.counters);
  }
  write_until(result.cycles, result.counters);
}

}  // namespace warpsim
