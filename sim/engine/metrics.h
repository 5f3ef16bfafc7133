// Figures derived from a launch's counters, and what they say about its bottleneck.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/engine/launch_result.h"

namespace warpsim {

// Declares a gauge at namespace scope. The function returns nothing where the figure has no meaning.
struct Gauge {
  using Derive = std::optional<double> (*)(const LaunchResult&, const Config&);
  Gauge(const MetricInfo& info, Derive derive);
};

struct DeclaredMetric {
  MetricInfo info;
  MetricKind kind;
};

// Every counter and gauge, sorted by name.
std::vector<DeclaredMetric> declared_metrics();

struct MetricValue {
  std::string_view name;
  std::optional<double> value;
};

// Every counter and gauge of the launch, in the order of declared_metrics. Among the gauges: ipc, occupancy.achieved,
// occupancy.theoretical, l1.hit_rate, l2.hit_rate, dram.bandwidth_gbs, and utilization.<resource>; ratios are 0 to 1.
std::vector<MetricValue> metrics_of(const LaunchResult& result, const Config& config);

struct Bottleneck {
  std::string resource;  // such as "dram_bandwidth", "fp32", "memory_latency" or "launch"
  std::string sentence;
};

Bottleneck bottleneck_of(const LaunchResult& result, const Config& config);

}  // namespace warpsim
