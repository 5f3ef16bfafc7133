// Chooses between a module's machine code and its PTX, as exec.code says.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "models/core/config.h"
#include "traces/ptx/module.h"
#include "traces/sass/cubin_module.h"

namespace warpsim::cudart {

// Any of them may be empty.
struct DeviceCode {
  std::string name;  // for messages, without an ending
  std::string ptx{}, assembler_options{};
  std::string cubin{};       // the one that the GPU would run, or else any
  std::string ptx_file{};    // if the PTX is a file that the user has
  bool prefers_ptx = false;  // where the choice is left open
};

// Null if the PTX is to be used. Throws InputError, with the fix, if neither can be.
std::shared_ptr<const ptx::Module> load_machine_code(const DeviceCode& code, const Config& config);

// For code that has no PTX. Throws InputError if exec.code asks for that.
void refuse_ptx_choice(const std::string& name, const Config& config);

// A sass::Disassembler that runs the installed nvdisasm.
std::string disassemble(const sass::Cubin& cubin, std::span<const std::uint32_t> symbols);

// Throws InputError if there is no nvdisasm that reads it.
std::shared_ptr<const ptx::Module> load_cubin(std::string bytes, std::string name,
                                              sass::Wanted wanted = sass::Wanted::some_kernels);

}  // namespace warpsim::cudart
