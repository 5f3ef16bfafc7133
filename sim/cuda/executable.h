// Decides, before it starts, whether a program can run on the stand-in runtime.
#pragma once

#include <filesystem>
#include <string>

namespace warpsim::cudart {

// The path of the stand-in that the program needs. Throws InputError, with the fix, if the program is not one that
// warpsim can run. `name` is what the user calls it.
std::filesystem::path runtime_for(const std::filesystem::path& program, const std::string& name);

}  // namespace warpsim::cudart
