#pragma once

#include <vector>

#include "tools/libraries/random/sequences.h"

namespace warpsim::random {

// The streams of a seed, which start 2^67 values apart, after they have given `offset` values in turn.
std::vector<Xorwow> xorwow_streams(std::uint64_t seed, std::uint64_t offset);

}  // namespace warpsim::random
