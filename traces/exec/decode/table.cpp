#include "traces/exec/decode/table.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/added.h"

namespace warpsim::exec {
namespace {

// Filled before main, and never changed after.
std::multimap<std::string_view, InstructionKind>& kinds_by_opcode() {
  static std::multimap<std::string_view, InstructionKind> kinds;
  return kinds;
}

std::vector<std::string_view> leading_modifiers(std::string_view mnemonic) {
  std::vector<std::string_view> modifiers;
  for (std::size_t dot = mnemonic.find('.'); dot != std::string_view::npos;) {
    const std::size_t start = dot + 1;
    dot = mnemonic.find('.', start);
    modifiers.push_back(mnemonic.substr(start, dot - start));
  }
  return modifiers;
}

}  // namespace

InstructionSet::InstructionSet(std::initializer_list<InstructionKind> kinds) noexcept {
  for (const InstructionKind& kind : kinds)
    kinds_by_opcode().emplace(kind.mnemonic.substr(0, kind.mnemonic.find('.')), kind);
}

std::vector<InstructionKind> supported_instructions() {
  std::vector<InstructionKind> kinds;
  for (const auto& [opcode, kind] : kinds_by_opcode()) {
    if (kind.group != kMachineGroup) kinds.push_back(kind);
  }
  std::ranges::sort(kinds, {}, [](const InstructionKind& kind) { return std::tie(kind.group, kind.mnemonic); });
  return kinds;
}

Operation decode_with_table(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  if (const auto added = find_added_opcode(instruction.opcode)) return decode_added(decoder, added_opcodes()[*added]);
  const InstructionKind* best = nullptr;
  for (auto [entry, end] = kinds_by_opcode().equal_range(instruction.opcode); entry != end; ++entry) {
    const InstructionKind& kind = entry->second;
    const bool matches = std::ranges::all_of(leading_modifiers(kind.mnemonic),
                                             [&](std::string_view modifier) { return instruction.has(modifier); });
    if (matches && (best == nullptr || kind.mnemonic.size() > best->mnemonic.size())) best = &kind;
  }
  if (best == nullptr || (best->group == kMachineGroup && !decoder.scope().function().machine))
    decoder.refuse("the instruction is not supported");
  for (const std::string_view modifier : leading_modifiers(best->mnemonic)) decoder.take(modifier);
  const Operation operation = best->decode(decoder);
  decoder.check_all_modifiers_taken();
  return operation;
}

}  // namespace warpsim::exec
