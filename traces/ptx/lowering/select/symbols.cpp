#include "traces/ptx/lowering/select/symbols.h"

#include <algorithm>

namespace warpsim::ptx::lowering {
namespace {

std::uint32_t allot(std::uint32_t& end, std::uint64_t bytes, std::uint32_t alignment) {
  const std::uint32_t start = round_up(end, std::max(alignment, 1U));
  end = start + static_cast<std::uint32_t>(bytes);
  return start;
}

}  // namespace

Symbols::Symbols(const Body& body) {
  const Function& function = *body.function;
  for (const Variable& variable : function.parameters) add(variable, function.is_kernel);
  for (const Variable& variable : function.results) add(variable, false);
  for (const Variable& variable : function.variables) add(variable, false);
  for (const Variable& variable : body.program->module->variables) add(variable, false);
}

Symbol Symbols::find(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? Symbol{.offset = kAddressConstants} : found->second;
}

void Symbols::add(const Variable& variable, bool of_kernel) {
  constexpr std::uint32_t kDynamicSharedAlignment = 16;
  Symbol symbol{.space = variable.space};
  switch (variable.space) {
    case StateSpace::shared:
      symbol.offset =
          allot(shared_bytes_, variable.bytes, variable.is_extern ? kDynamicSharedAlignment : variable.alignment);
      break;
    case StateSpace::local:
      symbol.offset = allot(local_bytes_, variable.bytes, variable.alignment);
      break;
    case StateSpace::constant:
      symbol.offset = allot(constants_, variable.bytes, variable.alignment);
      break;
    case StateSpace::param:
      symbol.is_passed = !of_kernel;
      if (of_kernel) symbol.offset = allot(parameters_, variable.bytes, variable.alignment);
      break;
    default:
      symbol.offset = allot(addresses_, 8, 8);
  }
  symbols_.emplace(variable.name, symbol);
}

}  // namespace warpsim::ptx::lowering
