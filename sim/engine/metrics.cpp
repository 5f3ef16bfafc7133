#include "sim/engine/metrics.h"

#include <algorithm>

namespace warpsim {
namespace {

struct DeclaredGauge {
  MetricInfo info;
  Gauge::Derive derive;
};

std::vector<DeclaredGauge>& gauges() {
  static std::vector<DeclaredGauge> all;
  return all;
}

}  // namespace

Gauge::Gauge(const MetricInfo& info, Derive derive) { gauges().push_back({info, derive}); }

std::vector<DeclaredMetric> declared_metrics() {
  std::vector<DeclaredMetric> metrics;
  for (const MetricInfo& info : declared_counters()) metrics.push_back({info, MetricKind::counter});
  for (const DeclaredGauge& gauge : gauges()) metrics.push_back({gauge.info, MetricKind::gauge});
  std::ranges::sort(metrics, {}, [](const DeclaredMetric& metric) { return metric.info.name; });
  return metrics;
}

std::vector<MetricValue> metrics_of(const LaunchResult& result, const Config& config) {
  std::vector<MetricValue> values;
  const std::vector<std::uint64_t>& counts = result.counters.values();
  for (std::size_t index = 0; index < counts.size(); ++index) {
    values.push_back({declared_counters()[index].name, static_cast<double>(counts[index])});
  }
  for (const DeclaredGauge& gauge : gauges()) values.push_back({gauge.info.name, gauge.derive(result, config)});
  std::ranges::sort(values, {}, &MetricValue::name);
  return values;
}

}  // namespace warpsim
