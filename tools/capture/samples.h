// Samples of what a launch computed. Which memory it writes is not known, so they lie behind each of its pointers.
#pragma once

#include <span>
#include <vector>

#include "tools/capture/allocations.h"

namespace warpsim::capturing {

// Before the launch.
std::vector<wcap::Sample> choose_samples(std::span<const Address> pointers, const Allocations& allocations);
// After it: reads them again, and keeps the most telling.
void finish_samples(std::vector<wcap::Sample>& samples);

}  // namespace warpsim::capturing
