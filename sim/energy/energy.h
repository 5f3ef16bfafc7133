// Energy as static power over a launch's time, plus a fixed energy for each counted event.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/core/config.h"

namespace warpsim {

extern const Param<bool> kEnergyFitted;
extern const Param<double> kStaticWatts;

struct EnergyEvent {
  Param<double> picojoules;
  std::string_view component;
  std::vector<std::string_view> counters;  // whose sum is the number of events
};

std::span<const EnergyEvent> energy_events();

// A launch's value of the named counter.
using CounterReader = std::function<double(std::string_view)>;

double count_of(const EnergyEvent& event, const CounterReader& counters);

// Static and dynamic together; nothing if the config's energies were never fitted.
std::optional<double> energy_joules(const Config& config, const CounterReader& counters, double time_ns);

}  // namespace warpsim
