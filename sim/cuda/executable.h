// What can be known of a program before it starts.
#pragma once

#include <filesystem>
#include <string>

namespace warpsim::cudart {

// Whether the program itself has device code or loads CUDA as it starts, which make and Python do not.
// Throws InputError, with the fix, if it cannot run on the stand-ins. `name` is what the user calls it.
bool uses_cuda(const std::filesystem::path& program, const std::string& name);

// Enough of an ordinary file's first bytes to tell a program or script; "" for anything else.
std::string head_of_file(const std::filesystem::path& path);

}  // namespace warpsim::cudart
