// Finds out how much of a file's machine code can be executed, without running any.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace warpsim::cudart {

struct Census {
  struct Refusal {
    std::uint64_t kernels = 0;
    std::string example;  // an instruction
  };

  std::uint64_t kernels = 0, whole_kernels = 0;
  std::map<std::string, Refusal> refusals;  // by opcode and reason
};

// The file is a cubin, a fatbin, a program or a library. Of the code that a GPU of that architecture would run, up to
// `most_cubins` cubins are read, evenly spread. Throws InputError.
Census take_census(const std::filesystem::path& file, unsigned architecture, std::uint64_t most_cubins);

}  // namespace warpsim::cudart
