// Compiles a .cu file with nvcc, and keeps the program until anything that it was built from changes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warpsim::cudart {

struct CompiledProgram {
  std::filesystem::path program;
  std::vector<std::filesystem::path> inputs;  // every source, header and library that went into it
};

// Throws InputError with nvcc's messages.
CompiledProgram compile(const std::filesystem::path& source, const std::vector<std::string>& flags,
                        unsigned architecture);

// Makes `program` with no flags but these, and without the cache. Throws likewise.
void compile_to(const std::filesystem::path& program, const std::filesystem::path& source,
                const std::vector<std::string>& flags);

}  // namespace warpsim::cudart
