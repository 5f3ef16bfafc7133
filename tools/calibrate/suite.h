// The probe suite, whose source is built into the program, on a real card or a simulated one.
// Both need nvcc, return the probes' output, and throw InputError if the probes cannot run.
#pragma once

#include <string>
#include <vector>

#include "sim/engine/engine.h"

namespace warpsim::calibrate {

std::string probe_card();

// With no sections, all of them.
std::string probe_simulator(const Config& config, const EngineOptions& engine,
                            const std::vector<std::string>& sections);

}  // namespace warpsim::calibrate
