#include "traces/exec/decode/fusion.h"

namespace warpsim::exec {
namespace {

using ptx::Instruction;
using ptx::Operand;

// Whether it has the form `d, a, b` on 32-bit or 64-bit integers, with registers of just the size that it names.
bool is_plain(const ptx::Function& function, const Instruction& instruction) {
  const unsigned bits = ptx::bits_of(instruction.type());
  const bool is_word = instruction.type() == ptx::Type::b32 || instruction.type() == ptx::Type::b64 ||
                       instruction.type() == ptx::Type::u32 || instruction.type() == ptx::Type::u64 ||
                       instruction.type() == ptx::Type::s32 || instruction.type() == ptx::Type::s64;
  if (instruction.guard || instruction.operands.size() != 3 || !is_word) return false;
  const auto is_register = [&](const Operand& operand, unsigned size) {
    return operand.kind == Operand::Kind::reg && ptx::bits_of(function.registers[operand.index].type) == size;
  };
  const auto is_source = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::integer || is_register(operand, bits);
  };
  return is_register(instruction.operands[0], instruction.has("wide") ? 2 * bits : bits) &&
         is_source(instruction.operands[1]) && is_source(instruction.operands[2]);
}

// The instruction as mul.lo or mul.wide.
std::optional<Instruction> as_product(const Instruction& instruction) {
  if (instruction.opcode == "mul") {
    const bool fits = instruction.modifiers.size() == 1 && (instruction.has("lo") || instruction.has("wide"));
    return fits ? std::optional(instruction) : std::nullopt;
  }
  const Operand& count = instruction.operands[2];
  if (instruction.opcode != "shl" || !instruction.modifiers.empty() || count.kind != Operand::Kind::integer ||
      count.value < 0 || count.value > 30) {
    return std::nullopt;
  }
  Instruction product = instruction;
  product.modifiers = {"lo"};
  product.operands[2].value = std::int64_t{1} << count.value;
  return product;
}

}  // namespace

Fusion::Fusion(const ptx::Function& function) : function_(function), reads_(function.registers.size()) {
  for (const Instruction& instruction : function.instructions) {
    for (const std::uint32_t reg : ptx::register_use(instruction).reads) ++reads_[reg];
  }
}

std::optional<Instruction> Fusion::at(std::uint32_t index) const {
  const Instruction& first = function_.instructions[index];
  const Instruction& sum = function_.instructions[index + 1];
  if (sum.opcode != "add" || !sum.modifiers.empty() || !is_plain(function_, sum) || !is_plain(function_, first)) {
    return std::nullopt;
  }
  const std::uint32_t product = first.operands[0].index;
  const auto is_product = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && operand.index == product;
  };
  if (reads_[product] != 1 || is_product(sum.operands[1]) == is_product(sum.operands[2])) return std::nullopt;
  std::optional<Instruction> fused = as_product(first);
  if (!fused) return std::nullopt;
  fused->opcode = "mad";
  fused->operands[0] = sum.operands[0];
  fused->operands.push_back(sum.operands[is_product(sum.operands[1]) ? 2 : 1]);
  return fused;
}

}  // namespace warpsim::exec
