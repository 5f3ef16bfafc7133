// Shared libraries whose policies, parameters and counters register themselves as they load.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpsim {

// Runs the plug-in's code on the host. Call it before making any Config or Session, and before starting threads.
// Throws InputError.
void load_plugin(const std::filesystem::path& path);

std::vector<std::filesystem::path> loaded_plugins();

// Of the library and the loaded plug-ins together.
std::string build_hash();

}  // namespace warpsim
