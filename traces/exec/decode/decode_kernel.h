#pragma once

#include <string_view>

#include "traces/exec/loaded_module.h"

namespace warpsim::exec {

// Throws InputError, with the file and line of an instruction that cannot be executed.
Kernel decode_kernel(const LoadedModule& module, std::string_view name);

}  // namespace warpsim::exec
