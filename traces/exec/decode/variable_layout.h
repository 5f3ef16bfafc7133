// Where a kernel's parameters and its shared and local variables lie.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/exec/decode/kernel_code.h"
#include "traces/exec/loaded_module.h"

namespace warpsim::exec {

// The parameters of calls and of device functions lie in local memory, and say so here.
struct Location {
  ptx::StateSpace space = ptx::StateSpace::global;
  Address address = 0;  // in that space
  std::uint64_t bytes = 0;
  bool in_frame = false;  // counted from the start of a device function's frame
};

class VariableLayout {
 public:
  // Also fills in the sizes in `kernel`, and the frames and the stack in `code`. Throws InputError past a limit.
  VariableLayout(const LoadedModule& module, Kernel& kernel, KernelCode& code);

  // A variable that the function sees, or a function, which counts as global.
  [[nodiscard]] std::optional<Location> find(std::uint32_t function, std::string_view name) const;

 private:
  using Scope = std::map<std::string, Location, std::less<>>;

  void place_parameters(Kernel& kernel);
  void place_shared(Kernel& kernel, KernelCode& code);
  std::uint32_t place_frame(std::uint32_t function, FunctionCode& code);  // gives the bytes of its local variables
  void take_machine_layout(Kernel& kernel, KernelCode& code);
  void size_stack(Kernel& kernel, KernelCode& code, const std::vector<std::uint32_t>& local_bytes) const;

  const LoadedModule& module_;
  const ptx::Program& program_;
  Scope module_scope_;
  std::vector<Scope> function_scopes_;
};

}  // namespace warpsim::exec
