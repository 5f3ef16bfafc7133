// Configs that nobody would write, for property tests.
#pragma once

#include <algorithm>
#include <random>

#include "tests/support/rig.h"

namespace warpsim::test {

// Moves a few keys to an end of their range, or near their present value.
inline Config random_config(std::mt19937& random) {
  Config config = Rig(random() % 2 == 0 ? "v100" : "h100", {"sm.count=6", "l2.size=1 MiB"}).config;
  std::vector<const ParamInfo*> params;
  for (const auto& [key, info] : declared_params()) params.push_back(&info);
  for (int change = 0; change < 12; ++change) {
    const ParamInfo& info = *params[random() % params.size()];
    const auto pick = [&](double now) {
      const std::array choices{info.min, std::min(info.max, now * 64), now / 2, now * 2, now + 1};
      return std::clamp(choices[random() % choices.size()], info.min, info.max);
    };
    Value value = config.get(info.key);
    if (auto* flag = std::get_if<bool>(&value)) *flag = !*flag;
    if (auto* real = std::get_if<double>(&value)) *real = pick(*real);
    if (auto* whole = std::get_if<std::int64_t>(&value); whole != nullptr && !info.power_of_two) {
      *whole = static_cast<std::int64_t>(pick(static_cast<double>(*whole)));
    } else if (whole != nullptr) {
      *whole = static_cast<std::int64_t>(random() % 2 == 0 ? info.min : info.max);
    }
    if (info.choices != nullptr) value = info.choices()[random() % info.choices().size()];
    config.set(info.key, value);
  }
  return config;
}

}  // namespace warpsim::test
