#pragma once

#include <string_view>

#include "traces/exec/loaded_module.h"

namespace warpsim::exec {

struct WarpTrail;

// With a trail, the code is for one launch, and fills it. Throws InputError, with the file and line of an instruction
// that cannot be executed.
Kernel decode_kernel(const LoadedModule& module, std::string_view name, const std::shared_ptr<WarpTrail>& trail = {});

}  // namespace warpsim::exec
