#include "traces/exec/machine/banks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/execution.h"
#include "traces/exec/simt/special_registers.h"
#include "traces/ptx/machine_code.h"

namespace warpsim::exec {
namespace {

// Code multiplies by it and rounds down, so it must not be too small.
std::uint32_t inverse_of(std::uint32_t size) {
  const float inverse = 1.0F / static_cast<float>(size);
  return std::bit_cast<std::uint32_t>(double{inverse} * size < 1 ? std::nextafter(inverse, 1.0F) : inverse);
}

// Most are special registers of PTX too.
std::uint64_t driver_word(const Execution& execution, const ptx::MachineMemory& memory, std::string_view name) {
  if (const SpecialRegister* special = find_special_register(name))
    return special->value({execution, nullptr, 0, special->axis()});
  const Dim3& cluster = execution.shape().cluster;
  const std::uint32_t parameters_end = memory.first_parameter + memory.parameter_bytes;
  const auto others = std::to_array<std::pair<std::string_view, std::uint64_t>>({
      {"%shared_window", kSharedWindow},
      {"%local_window", kLocalWindow},
      {"%stack_top", execution.stack_bytes},
      {"%bank_address", kParameterWindow},
      {"%constants_address", execution.launch.module->constant_bank().address},
      {"%parameters_end", parameters_end},
      {"%parameters_address", kParameterWindow + memory.first_parameter},
      {"%parameters_end_address", kParameterWindow + parameters_end},
      {"%block_shared_bytes", execution.shared_bytes},
      {"%inverse_cluster_size.x", inverse_of(cluster.x)},
      {"%inverse_cluster_size.y", inverse_of(cluster.y)},
      {"%inverse_cluster_size.z", inverse_of(cluster.z)},
      {"%fence_options", 1},
      {"%default_cache_policy", 0},
  });
  return std::ranges::find(others, name, [](const auto& other) { return other.first; })->second;
}

}  // namespace

std::vector<std::byte> fill_constant_banks(const Execution& execution) {
  const ptx::Function& kernel = execution.kernel->program->kernel();
  const ptx::MachineMemory& memory = kernel.machine->memory;
  std::vector<std::byte> banks = execution.code.constant_banks;
  std::copy_n(execution.launch.parameters.begin(), memory.parameter_bytes, banks.begin() + memory.first_parameter);
  for (const ptx::DriverWord& word : memory.driver_words) {
    const std::uint64_t value = driver_word(execution, memory, word.special);
    std::memcpy(&banks[word.offset], &value, word.bytes);
  }
  const Symbol& constants = execution.launch.module->constant_bank();
  const std::byte* const first = execution.memory.host_pointer(constants.address, constants.bytes);
  banks.insert(banks.end(), first, first + constants.bytes);
  banks.resize(kernel.parameters.front().bytes);
  return banks;
}

}  // namespace warpsim::exec
