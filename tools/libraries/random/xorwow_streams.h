#pragma once

#include <vector>

#include "tools/libraries/random/sequences.h"

namespace warpsim::random {

// The streams of a seed, which start 2^67 values apart, after `position` draws of `words` values each.
std::vector<Xorwow> xorwow_streams(std::uint64_t seed, std::uint64_t position, unsigned words);

}  // namespace warpsim::random
