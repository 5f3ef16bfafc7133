#include "traces/ptx/parser/assembler_defects.h"

#include <algorithm>

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

bool is_packed_shared_atomic(const Instruction& instruction) {
  return (instruction.opcode == "atom" || instruction.opcode == "red") && instruction.space() == StateSpace::shared &&
         (instruction.type() == Type::f16x2 || instruction.type() == Type::bf16x2) &&
         instruction.operands.size() >= 2 && instruction.operands.back().kind == Kind::reg;
}

// The register's only definition, if that truncates a 64-bit register.
std::optional<std::uint32_t> truncation_into(const Function& function, std::uint32_t reg) {
  const auto defines = [reg](const Instruction& instruction) {
    return std::ranges::count(register_use(instruction).writes, reg) != 0;
  };
  if (std::ranges::count_if(function.instructions, defines) != 1) return std::nullopt;
  const auto cvt = std::ranges::find_if(function.instructions, defines);
  if (cvt->opcode != "cvt" || cvt->types != std::vector{Type::u32, Type::u64} || !cvt->modifiers.empty() ||
      cvt->guard || cvt->operands.size() != 2 || cvt->operands.back().kind != Kind::reg) {
    return std::nullopt;
  }
  return static_cast<std::uint32_t>(cvt - function.instructions.begin());
}

void shift_labels(std::vector<Operand>& operands, std::uint32_t after) {
  for (Operand& operand : operands) {
    if (operand.kind == Kind::label && operand.index > after) ++operand.index;
    shift_labels(operand.elements, after);
  }
}

void insert_move(Function& function, std::uint32_t after, Type type, Operand to, Operand from) {
  for (Instruction& instruction : function.instructions) shift_labels(instruction.operands, after);
  Instruction move = function.instructions[after];
  move.opcode = "mov";
  move.types = {type};
  move.operands = {std::move(to), std::move(from)};
  move.no_unroll = false;
  function.instructions.insert(function.instructions.begin() + after + 1, std::move(move));
}

Operand new_register(Function& function, Type type) {
  function.registers.push_back({"%split" + std::to_string(function.registers.size()), type});
  return {.kind = Kind::reg, .index = static_cast<std::uint32_t>(function.registers.size() - 1)};
}

}  // namespace

void reproduce_assembler_defects(Function& function) {
  for (std::size_t index = 0; index < function.instructions.size(); ++index) {
    if (!is_packed_shared_atomic(function.instructions[index])) continue;
    Operand& value = function.instructions[index].operands.back();
    const std::optional<std::uint32_t> cvt = truncation_into(function, value.index);
    if (!cvt) continue;
    const Operand lower = new_register(function, Type::b16);
    const Operand upper = new_register(function, Type::b16);
    const Operand packed = value = new_register(function, Type::b32);
    insert_move(function, *cvt, Type::b64, {.kind = Kind::vector, .elements = {lower, {}, upper, {}}},
                function.instructions[*cvt].operands.back());
    insert_move(function, *cvt + 1, Type::b32, packed, {.kind = Kind::vector, .elements = {lower, upper}});
  }
}

}  // namespace warpsim::ptx
