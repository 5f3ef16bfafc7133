// A cubin as a module that the executor can load.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "traces/sass/cubin.h"

namespace warpsim::sass {

inline constexpr unsigned kFirstArchitecture = 70, kLastArchitecture = 90;

// What `nvdisasm -c -hex -g` prints for the functions with those symbols, or for all if there are none.
// Throws InputError.
using Disassembler = std::function<std::string(const Cubin& cubin, std::span<const std::uint32_t> symbols)>;

// What is disassembled.
enum class Wanted : std::uint8_t {
  some_kernels,  // as suits the size of the cubin
  all_kernels,   // at once
  each_kernel,   // only when it is used
};

// Throws InputError if the cubin is damaged, or is for a GPU whose code is not supported or cannot be disassembled.
std::shared_ptr<const ptx::Module> load_cubin(std::string bytes, std::string name, Disassembler disassembler,
                                              Wanted wanted);

}  // namespace warpsim::sass
