// The stall reasons as the database spells them.
#pragma once

#include <array>
#include <string_view>

#include "models/core/stall.h"

namespace warpsim {

// "long_scoreboard" and so on, in the order of Stall.
inline std::array<std::string_view, kStallCount> stall_names() {
  std::array<std::string_view, kStallCount> names;
  for (unsigned reason = 0; reason < kStallCount; ++reason) {
    const std::string_view counter = declared_counters()[counter_of(static_cast<Stall>(reason)).index()].name;
    names[reason] = counter.substr(counter.find('.') + 1);
  }
  return names;
}

}  // namespace warpsim
