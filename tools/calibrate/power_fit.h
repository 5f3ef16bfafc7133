// Measured board power beside the energy model's, and the fit of that model.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/layer.h"
#include "tools/validate/matching.h"

namespace warpsim::calibrate {

// One kernel, looped on a card.
struct PowerSample {
  std::string kernel;
  double watts = 0;
  bool held_out = false;
  double period_ns = 0;            // of one launch on the card; 0 if unknown
  double empty_period_ns = 0;      // of an empty kernel in the same loop; 0 if unknown
  double time_ns = 0;              // the same where the counters come from
  validate::MetricMap counters{};  // of one launch
};

// Columns: kernel, watts, and optionally held_out, period_ns, empty_period_ns and counters by name. Throws InputError.
std::vector<PowerSample> read_power_samples(const std::filesystem::path& path);

// Gives each sample the counters and time of its kernel's last launch. Returns those that had none, taking them out.
std::vector<std::string> attach_launches(const Config& config, std::vector<PowerSample>& samples,
                                         const std::vector<validate::SimulatedLaunch>& launches);

// Nothing if the config has no fit.
std::optional<double> modelled_watts(const Config& config, const PowerSample& sample);

// The energy keys that give the least relative error on the samples that are not held out. Throws InputError.
std::vector<Setting> fit_energy(const std::vector<PowerSample>& samples);

}  // namespace warpsim::calibrate
