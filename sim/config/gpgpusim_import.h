// The warpsim config that is nearest to one of GPGPU-Sim or Accel-Sim.
#pragma once

#include <string>
#include <string_view>

namespace warpsim {

// TOML that loads. Comments name each value's options, and list what was not carried over. Throws InputError.
std::string import_gpgpusim_config(std::string_view text, const std::string& file);

}  // namespace warpsim
