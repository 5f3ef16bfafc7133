// Compares bytes that the simulator computed with the card's, without knowing their type.
#pragma once

#include <string_view>

namespace warpsim::capture {

// 0 for equal bytes, and at most 1. Both are read as doubles, floats, halves and bfloats in turn. Each reading gives
// the root mean square of the differences, relative to the card's values, and the smallest counts.
double difference_between(std::string_view simulated, std::string_view card);

}  // namespace warpsim::capture
