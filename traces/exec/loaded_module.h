// A PTX module in an address space: its variables in memory, and its kernels decoded on first use.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/exec/device_memory.h"
#include "traces/ptx/machine_code.h"
#include "traces/ptx/program.h"

namespace warpsim::exec {

struct Symbol {
  Address address = 0;  // in DeviceMemory, for constants too
  std::uint64_t bytes = 0;
  ptx::StateSpace space = ptx::StateSpace::global;
};

using ptx::ParameterPlace;

struct KernelCode;

// What callers need to know of a decoded kernel.
struct Kernel {
  std::shared_ptr<const ptx::Program> program;
  std::vector<ParameterPlace> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;  // per thread, without recursion
  std::shared_ptr<const KernelCode> code;
};

class LoadedModule {
 public:
  // Variables that the caller has already mapped, such as managed ones. They are initialised like the others.
  using Placements = std::map<std::string, Address, std::less<>>;

  // Throws InputError if the variables do not fit.
  LoadedModule(std::shared_ptr<const ptx::Module> module, std::shared_ptr<DeviceMemory> memory,
               const Placements& placements = {});
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();  // frees the variables

  [[nodiscard]] const std::shared_ptr<const ptx::Module>& module() const { return module_; }
  [[nodiscard]] const std::shared_ptr<DeviceMemory>& memory() const { return memory_; }
  [[nodiscard]] std::optional<Symbol> symbol(std::string_view name) const;
  [[nodiscard]] const Symbol& constant_bank() const { return constant_bank_; }
  // The value of a pointer to that function.
  [[nodiscard]] std::optional<Address> function_address(std::string_view name) const;
  // All of a variable's bytes, with the addresses that its pointers have here.
  [[nodiscard]] std::vector<std::byte> initial_value(const ptx::Variable& variable) const;

  // Throws InputError if there is no such kernel, or if it uses an instruction that cannot be executed.
  std::shared_ptr<const Kernel> kernel(std::string_view name);
  // The same for a long run with no timing model beside it: see WideRows.
  std::shared_ptr<const Kernel> wide_kernel(std::string_view name);

 private:
  Address allocate(std::uint64_t bytes, const std::string& name);
  void free_variables();
  void place_variables(const Placements& placements);
  void initialise(const ptx::Variable& variable);
  [[nodiscard]] Address pointer_value(const ptx::Variable& variable, const ptx::Variable::Pointer& pointer) const;

  std::shared_ptr<const ptx::Module> module_;
  std::shared_ptr<DeviceMemory> memory_;
  std::vector<Address> owned_;
  Symbol constant_bank_;
  std::map<std::string, Symbol, std::less<>> symbols_;
  std::map<std::string, std::shared_ptr<const Kernel>, std::less<>> kernels_, wide_kernels_;
};

}  // namespace warpsim::exec
