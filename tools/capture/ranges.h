// The program's open NVTX ranges. Those of all threads count, since frameworks launch from threads of their own.
#pragma once

#include <string>
#include <vector>

namespace warpsim::capturing {

// Outermost first.
std::vector<std::string> open_ranges();

}  // namespace warpsim::capturing
