// The modules, kernels and variables that compiled code registers. warpsim hears of each when it is first used.
#pragma once

#include <string>
#include <vector>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

struct RegisteredModule;

struct RegisteredKernel {
  RegisteredModule* module = nullptr;
  std::string name;
  Handle handle = 0;
  std::vector<ParameterFacts> parameters{};
};

// By the address of its host stub, which is also its cudaKernel_t and its cudaFunction_t.
const RegisteredKernel& kernel_at(const void* function);
// For the kernels of code that the program loads as it runs.
void add_loaded_kernel(const void* function, Handle module, const std::string& name);
void remove_loaded_kernel(const void* function);
// The other way round, from warpsim's handle. Null if there is none.
const void* function_with(Handle kernel);
// By the address of its host shadow, on the calling thread's GPU.
SymbolFacts symbol_at(const void* variable);

// A kernel's arguments in the layout of its parameters.
std::vector<std::byte> pack_arguments(const RegisteredKernel& kernel, void** arguments);

inline Dim3 dims(dim3 size) { return {size.x, size.y, size.z}; }

}  // namespace warpsim::cudart
