// Programs built before and the output of tools, kept in $WARPSIM_CACHE, or else $XDG_CACHE_HOME/warpsim or
// ~/.cache/warpsim.
#pragma once

#include <functional>

#include "sim/cuda/build_inputs.h"
#include "sim/cuda/nvcc.h"

namespace warpsim::cudart {

// Makes the program at the given path. Files that it leaves beside that stay until the next build.
using Builder = std::function<BuildInputs(const std::filesystem::path& program)>;

// Calls `build` unless the same recipe was built from the same inputs. Several processes may do this at once: one
// builds, and the others wait for it.
CompiledProgram cached_build(const std::string& name, const std::string& recipe, const Builder& build);

// What `make` gave for the same recipe and input before, or else what it gives now.
std::string cached_output(std::string_view recipe, std::string_view input, const std::function<std::string()>& make);

}  // namespace warpsim::cudart
