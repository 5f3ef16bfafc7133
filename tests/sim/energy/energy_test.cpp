#include "sim/energy/energy.h"

#include <gtest/gtest.h>

#include <map>

#include "sim/config/load.h"
#include "sim/engine/metrics.h"

namespace warpsim {
namespace {

using Metrics = std::map<std::string_view, std::optional<double>>;

// A launch of a microsecond in which each named counter, or else every counter, reaches 1000.
Metrics metrics_with(const Config& config, std::string_view only = {}) {
  LaunchResult result{.time_ns = 1000, .cycles = 1500};
  for (std::size_t index = 0; index < declared_counters().size(); ++index) {
    if (only.empty() || declared_counters()[index].name == only) result.counters.values()[index] = 1000;
  }
  Metrics metrics;
  for (const MetricValue& metric : metrics_of(result, config)) {
    if (metric.name.starts_with("energy.") || metric.name == "power.watts") metrics[metric.name] = metric.value;
  }
  return metrics;
}

TEST(Energy, IsStaticPowerOverTimePlusAnEnergyPerEvent) {
  Metrics metrics =
      metrics_with(load_config("h100", {"energy.static_watts=100", "energy.dram_byte_pj=50"}), "dram.write_bytes");
  EXPECT_DOUBLE_EQ(metrics["energy.part.static"].value_or(0), 100e-6);
  EXPECT_DOUBLE_EQ(metrics["energy.part.dram"].value_or(0), 50e-9);
  EXPECT_EQ(metrics["energy.part.l2"], 0);
  EXPECT_DOUBLE_EQ(metrics["power.watts"].value_or(0), 100.05);
}

TEST(Energy, ThePartsAddUpToTheTotalWithEveryEventInOne) {
  Config config = load_config("h100");
  for (const EnergyEvent& event : energy_events()) config.set(event.picojoules.key(), 1000.0);
  Metrics metrics = metrics_with(config);
  double sum = 0;
  for (const auto& [name, value] : metrics) {
    if (!name.starts_with("energy.part.")) continue;
    EXPECT_GT(value, 0) << name;
    sum += value.value_or(0);
  }
  EXPECT_NEAR(sum, metrics["energy.joules"].value_or(0), 1e-15);
}

TEST(Energy, IsNullOnAPresetWithNoFit) {
  for (const char* preset : {"p100", "a100", "rtx3090"}) {
    for (const auto& [name, value] : metrics_with(load_config(preset))) EXPECT_FALSE(value) << preset << " " << name;
  }
  for (const char* preset : {"v100", "h100"}) EXPECT_TRUE(metrics_with(load_config(preset))["power.watts"]) << preset;
}

}  // namespace
}  // namespace warpsim
