#include "traces/ptx/module.h"

#include <algorithm>
#include <array>

namespace warpsim::ptx {
namespace {

enum class Family : std::uint8_t { other, signed_integer, floating };

struct TypeFacts {
  std::string_view name;
  unsigned bits;
  Family family = Family::other;
};

constexpr Family kSigned = Family::signed_integer;
constexpr Family kFloat = Family::floating;

// In the order of Type.
// clang-format off
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"", 0}, {"pred", 1}, {"b1", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u2", 2}, {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64},
    {"s2", 2, kSigned}, {"s4", 4, kSigned}, {"s8", 8, kSigned}, {"s16", 16, kSigned}, {"s32", 32, kSigned},
    {"s64", 64, kSigned}, {"u16x2", 32}, {"s16x2", 32, kSigned},
    {"f16", 16, kFloat}, {"f16x2", 32, kFloat}, {"bf16", 16, kFloat}, {"bf16x2", 32, kFloat}, {"tf32", 32, kFloat},
    {"f32", 32, kFloat}, {"f64", 64, kFloat},
    {"e4m3", 8, kFloat}, {"e5m2", 8, kFloat}, {"e4m3x2", 16, kFloat}, {"e5m2x2", 16, kFloat},
});
// clang-format on
static_assert(kTypes.size() == static_cast<unsigned>(Type::e5m2x2) + 1);

const TypeFacts& facts(Type type) { return kTypes[static_cast<unsigned>(type)]; }

void collect_registers(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Operand::Kind::reg) registers.push_back(operand.index);
  for (const Operand& element : operand.elements) collect_registers(element, registers);
}

bool writes_first_operand(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands.front().kind == Operand::Kind::address) return false;
  const std::string_view opcode = instruction.opcode;
  if (opcode == "bar" || opcode == "barrier") return instruction.has("red");
  if (opcode == "sass") return !instruction.has("separate");
  return opcode != "brx" && opcode != "nanosleep" && opcode != "stackrestore" && opcode != "pmevent";
}

}  // namespace

unsigned bits_of(Type type) { return facts(type).bits; }
bool is_signed(Type type) { return facts(type).family == kSigned; }
bool is_float(Type type) { return facts(type).family == kFloat; }
std::string_view name_of(Type type) { return facts(type).name; }

std::optional<Type> type_named(std::string_view name) {
  for (unsigned index = 1; index < kTypes.size(); ++index) {
    if (kTypes[index].name == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

StateSpace Instruction::space() const {
  for (const std::string_view modifier : modifiers) {
    if (modifier == "global") return StateSpace::global;
    if (modifier == "shared" || modifier == "shared::cta") return StateSpace::shared;
    if (modifier == "shared::cluster") return StateSpace::shared_cluster;
    if (modifier == "local") return StateSpace::local;
    if (modifier == "const") return StateSpace::constant;
    if (modifier.starts_with("param")) return StateSpace::param;
  }
  return StateSpace::generic;
}

unsigned Instruction::vector_length() const {
  if (has("v2")) return 2;
  if (has("v4")) return 4;
  return has("v8") ? 8 : 1;
}

RegisterUse register_use(const Instruction& instruction) {
  RegisterUse use;
  if (instruction.guard) collect_registers(*instruction.guard, use.reads);
  const bool writes = writes_first_operand(instruction);
  if (writes) collect_registers(instruction.operands.front(), use.writes);
  const bool accumulates = instruction.opcode == "wgmma";
  for (std::size_t index = writes && !accumulates ? 1 : 0; index < instruction.operands.size(); ++index) {
    collect_registers(instruction.operands[index], use.reads);
  }
  return use;
}

const Function* Module::find_function(std::string_view function) const {
  const auto found = function_places.find(function);
  return found == function_places.end() ? nullptr : &functions[found->second];
}

}  // namespace warpsim::ptx
