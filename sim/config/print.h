// A whole config as text.
#pragma once

#include <string>

#include "sim/config/load.h"

namespace warpsim {

// Every key, with its origin as a comment. Loading the text gives the same config, unless that hides keys.
std::string to_toml(const DescribedConfig& described);

// "1 to 32, a power of two", "gto, lrr" or "true, false".
std::string allowed_values(const ParamInfo& info);

}  // namespace warpsim
