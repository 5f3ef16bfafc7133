// The constant banks of a launch of machine code.
#pragma once

#include <cstddef>
#include <vector>

namespace warpsim::exec {

class Execution;

// All banks, one after another, as they are when the launch starts.
std::vector<std::byte> fill_constant_banks(const Execution& execution);

}  // namespace warpsim::exec
