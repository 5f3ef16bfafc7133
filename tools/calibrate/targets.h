// The config keys that the probes determine, and how each is read off them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/config/layer.h"
#include "tools/calibrate/readings.h"

namespace warpsim::calibrate {

// How a key moves when its estimate is off.
enum class Response : std::uint8_t { offset, ratio, power_of_two };

struct Target {
  std::string_view key;
  std::string_view section;  // of the probe suite
  // The key's value if nothing else were in the probe's way; nothing if the readings or the GPU lack what it needs.
  std::function<std::optional<double>(const Readings&, const Config&)> estimate;
  Response response = Response::offset;
  double relative_tolerance = 0, absolute_tolerance = 0;
};

// Fitted one after the other: a rate depends on latencies and clocks, and they do not depend on it.
const std::vector<std::vector<Target>>& target_stages();

// What the card says of itself, where that differs from the config.
std::vector<Setting> device_settings(const Readings& readings, const Config& config);

// The preset of the same card, or else the one nearest in compute capability and then in size.
std::string nearest_preset(const Readings& readings);

}  // namespace warpsim::calibrate
