// The stand-ins for NVIDIA's libraries, and the environment that puts them in front of the real ones.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "models/core/config.h"
#include "sim/cuda/process.h"

namespace warpsim::cudart {

// Throws InputError, with the fix, if this warpsim was built without them. `name` is what needs them.
std::filesystem::path stand_in_folder(const std::string& name);

// Must outlive the processes that get its variables.
class StandIns {
 public:
  explicit StandIns(const std::string& name);

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> variables(const Config& config) const;

 private:
  std::filesystem::path folder_;
  Descriptor opened_;
};

}  // namespace warpsim::cudart
