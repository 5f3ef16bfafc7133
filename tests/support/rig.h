// Times hand-written traces on a preset.
#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "sim/engine/engine.h"

namespace warpsim::test {

class Rig {
 public:
  explicit Rig(const std::string& gpu = "v100", const std::vector<std::string>& settings = {});

  // One launch of `kernel k SHAPE { BODY }` on a new GPU.
  [[nodiscard]] LaunchResult run(const std::string& shape, const std::string& body, unsigned threads = 1) const;
  // The cycles that one more turn of `repeat { BODY }` takes after `before`, which cancels every fixed cost.
  [[nodiscard]] double per_turn(const std::string& shape, const std::string& body, unsigned turns = 100,
                                const std::string& before = "") const;
  [[nodiscard]] double number(const std::string& key) const;

  Config config;
};

std::string repeated(unsigned turns, const std::string& body);

}  // namespace warpsim::test
