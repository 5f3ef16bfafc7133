// Finds the config on which the probes read what they read on the card.
//
// An estimate taken straight from a probe includes whatever else was in its way: loop overhead, a second bottleneck.
// So the same probes are run on the simulator, and each key moves by the difference between the two estimates.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/calibrate/targets.h"

namespace warpsim::calibrate {

// Runs these sections of the suite on a simulated GPU.
using Prober = std::function<Readings(const Config&, const std::set<std::string_view>& sections)>;

struct FittedKey {
  std::string_view key;
  Value before, after;
  double card = 0;                    // the estimate from the card's readings
  std::optional<double> simulated{};  // from the simulator's, with `after`
  bool agrees = false;
};

struct Calibration {
  Config config;
  std::vector<Setting> device{};  // taken from the device query
  std::vector<FittedKey> keys{};
};

// With no prober, each key is set to its estimate. Throws InputError if the card's own description is impossible.
Calibration fit_config(const Config& base, const Readings& card, const Prober& prober);

// Everything that the probes determined, with its origin.
std::vector<Setting> settings_of(const Calibration& calibration);

}  // namespace warpsim::calibrate
