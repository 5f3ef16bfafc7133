// A kernel's arguments, in either of the two ways that the driver takes them.
#pragma once

#include <vector>

namespace warpsim::cudart {

// A pointer to each. `extra` may have them all in one buffer.
std::vector<void*> argument_list(const void* kernel, void** arguments, void** extra);

}  // namespace warpsim::cudart
