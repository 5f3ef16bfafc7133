#include "traces/exec/loaded_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "traces/base/error.h"
#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/decode/decode_kernel.h"
#include "traces/exec/memory/spaces.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;

constexpr std::uint64_t kMaxConstantBytes = std::uint64_t{1} << 24;

bool lives_in_device_memory(const ptx::Variable& variable) {
  return !variable.is_extern && (variable.space == StateSpace::global || variable.space == StateSpace::constant);
}

}  // namespace

LoadedModule::LoadedModule(std::shared_ptr<const ptx::Module> module, std::shared_ptr<DeviceMemory> memory,
                           const Placements& placements)
    : module_(std::move(module)), memory_(std::move(memory)) {
  try {
    place_variables(placements);
    for (const ptx::Variable& variable : module_->variables) {
      if (lives_in_device_memory(variable)) initialise(variable);
    }
  } catch (const InputError&) {
    free_variables();
    throw;
  }
}

LoadedModule::~LoadedModule() { free_variables(); }

void LoadedModule::free_variables() {
  for (const Address address : owned_) memory_->free(address);
}

Address LoadedModule::allocate(std::uint64_t bytes, const std::string& name) {
  const std::optional<Address> address = memory_->allocate(bytes, name);
  if (!address)
    throw InputError(fmt::format("{}: the {} bytes of {} do not fit the device", module_->name, bytes, name));
  owned_.push_back(*address);
  return *address;
}

void LoadedModule::place_variables(const Placements& placements) {
  std::uint64_t constant_bytes = 0;
  for (const ptx::Variable& variable : module_->variables) {
    if (!lives_in_device_memory(variable)) continue;
    Symbol& symbol = symbols_[variable.name] = {0, variable.bytes, variable.space};
    const std::uint64_t alignment = std::max(variable.alignment, 1U);
    if (variable.space == StateSpace::constant) {
      symbol.address = round_up(constant_bytes, alignment);
      constant_bytes = symbol.address + std::min(variable.bytes, kMaxConstantBytes + 1);
      if (constant_bytes <= kMaxConstantBytes) continue;
      throw InputError(fmt::format("{}:{}: '{}' takes the module's constants past {} bytes; put it in global memory",
                                   module_->name, variable.line, variable.name, kMaxConstantBytes));
    }
    if (const auto placed = placements.find(variable.name); placed != placements.end()) {
      symbol.address = placed->second;
    } else {
      const std::uint64_t slack = alignment > DeviceMemory::kAlignment ? alignment : 0;
      symbol.address = round_up(allocate(std::max(variable.bytes, variable.bytes + slack), variable.name), alignment);
    }
  }
  if (constant_bytes == 0) return;
  constant_bank_ = {allocate(constant_bytes, "constant memory"), constant_bytes, StateSpace::constant};
  for (auto& [name, symbol] : symbols_) {
    if (symbol.space == StateSpace::constant) symbol.address += constant_bank_.address;
  }
}

void LoadedModule::initialise(const ptx::Variable& variable) {
  const Address base = symbols_.at(variable.name).address;
  bool fits = variable.initial.empty() || memory_->write(base, std::as_bytes(std::span(variable.initial)));
  for (const ptx::Variable::Pointer& pointer : variable.pointers) {
    const Address value = pointer_value(variable, pointer);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(&value, 1));
    fits = fits && memory_->write(base + pointer.offset, pointer.byte ? bytes.subspan(*pointer.byte % 8, 1) : bytes);
  }
  if (!fits) {
    throw InputError(fmt::format("{}:{}: the initial value of '{}' is larger than its memory", module_->name,
                                 variable.line, variable.name));
  }
}

std::vector<std::byte> LoadedModule::initial_value(const ptx::Variable& variable) const {
  std::vector<std::byte> bytes(variable.bytes);
  std::ranges::copy(std::as_bytes(std::span(variable.initial)), bytes.begin());
  for (const ptx::Variable::Pointer& pointer : variable.pointers) {
    const Address value = pointer_value(variable, pointer);
    std::memcpy(&bytes[pointer.offset], &value, sizeof value);
  }
  return bytes;
}

Address LoadedModule::pointer_value(const ptx::Variable& variable, const ptx::Variable::Pointer& pointer) const {
  if (const std::optional<Symbol> target = symbol(pointer.symbol)) {
    const bool in_bank = target->space == StateSpace::constant && !pointer.generic;
    return target->address - (in_bank ? constant_bank_.address : 0) + pointer.addend;
  }
  if (const std::optional<Address> function = function_address(pointer.symbol)) return *function;
  throw InputError(fmt::format("{}:{}: the initial value of '{}' names '{}', which this module does not define",
                               module_->name, variable.line, variable.name, pointer.symbol));
}

std::optional<Symbol> LoadedModule::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Address> LoadedModule::function_address(std::string_view name) const {
  const ptx::Function* function = module_->find_function(name);
  if (function == nullptr) return std::nullopt;
  return kFunctionWindow + kFunctionSpacing * (function - module_->functions.data());
}

std::shared_ptr<const Kernel> LoadedModule::kernel(std::string_view name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  return kernels_.emplace(name, std::make_shared<const Kernel>(decode_kernel(*this, name))).first->second;
}

std::shared_ptr<const Kernel> LoadedModule::wide_kernel(std::string_view name) {
  if (row_vectors() == host_vectors()) return kernel(name);
  if (const auto known = wide_kernels_.find(name); known != wide_kernels_.end()) return known->second;
  const WideRows wide;
  return wide_kernels_.emplace(name, std::make_shared<const Kernel>(decode_kernel(*this, name))).first->second;
}

}  // namespace warpsim::exec
