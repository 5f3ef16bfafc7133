#include "traces/exec/decoder.h"

#include <fmt/core.h>

#include <bit>

#include "traces/base/error.h"
#include "traces/exec/arithmetic/float_format.h"
#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/move.h"
#include "traces/exec/simt/special_registers.h"

namespace warpsim::exec {
namespace {

using ptx::Operand;
using ptx::StateSpace;
using ptx::Type;
using Kind = ptx::Operand::Kind;

// A literal of another kind than `type` keeps its value, not its bits; under a type that is not floating, its bits.
std::uint64_t literal_bits(const Operand& literal, Type type) {
  const auto bits = static_cast<std::uint64_t>(literal.value);
  if (literal.kind == Kind::integer) {
    if (type == Type::f32) return raw(static_cast<float>(literal.value));
    return type == Type::f64 ? raw(static_cast<double>(literal.value)) : bits;
  }
  const bool is_single = literal.kind == Kind::real32;
  const double value = is_single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (type == Type::f16) return narrow<Half>(value);
  if (type == Type::bf16) return narrow<Bfloat>(value);
  if (width_of(type) == Width::narrow) return is_single ? bits : raw(static_cast<float>(value));
  return is_single && type == Type::f64 ? raw(value) : bits;
}

Slot register_source(Decoder& decoder, const Operand& operand, Type type) {
  FunctionScope& scope = decoder.scope();
  const Row row = scope.row_of(operand.index);
  const Width wanted = width_of(type);
  if (row.width == wanted) {
    return {row.slot.bits ^ (operand.negated && wanted == Width::predicate ? Slot::kNegated : 0)};
  }
  if (row.width != Width::wide || wanted != Width::narrow) {
    decoder.refuse(
        fmt::format("{} is not a .{} register", scope.function().registers[operand.index].name, name_of(type)));
  }
  const Slot low = decoder.sink(type);
  scope.before(conversion({low, wanted}, row, Type::b32));
  return low;
}

Slot special_source(Decoder& decoder, const Operand& operand, Type type) {
  const SpecialRegister* special = find_special_register(operand.name);
  if (special == nullptr) decoder.refuse(fmt::format("the special register {} is not supported", operand.name));
  const Width width = width_of(type);
  if (width == Width::quad) decoder.refuse("no special register has 128 bits");
  if (special->scope != SpecialScope::moment) return decoder.scope().kernel().rows.special(*special, width);
  const Slot now = decoder.sink(type);
  decoder.scope().before(reading_of(*special, {now, width}));
  return now;
}

}  // namespace

Decoder::Decoder(FunctionScope& scope, const ptx::Instruction& instruction)
    : scope_(scope), instruction_(instruction), taken_(instruction.modifiers.size()) {}

Type Decoder::type(std::size_t index) const {
  if (index >= instruction_.types.size()) refuse("it lacks a type");
  return instruction_.types[index];
}

const Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) refuse("it has too few operands");
  return instruction_.operands[index];
}

bool Decoder::take(std::string_view modifier) {
  bool found = false;
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (instruction_.modifiers[index] == modifier) taken_[index] = found = true;
  }
  return found;
}

std::optional<unsigned> Decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  for (unsigned index = 0; index < modifiers.size(); ++index) {
    if (take(modifiers.begin()[index])) return index;
  }
  return std::nullopt;
}

std::optional<std::string_view> Decoder::take_starting(std::string_view prefix) {
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (taken_[index] || !instruction_.modifiers[index].starts_with(prefix)) continue;
    taken_[index] = true;
    return instruction_.modifiers[index];
  }
  return std::nullopt;
}

void Decoder::allow(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

StateSpace Decoder::take_space() {
  take_one_of(
      {"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param", "param::entry", "param::func"});
  return instruction_.space();
}

unsigned Decoder::take_vector_length() {
  take_one_of({"v2", "v4", "v8"});
  return instruction_.vector_length();
}

Slot Decoder::source(const Operand& operand, Type type) {
  switch (operand.kind) {
    case Kind::reg:
      return register_source(*this, operand, type);
    case Kind::integer:
    case Kind::real32:
    case Kind::real64:
      return constant(literal_bits(operand, type), type);
    case Kind::special:
      return special_source(*this, operand, type);
    case Kind::symbol:
      return address_of(*this, operand, width_of(type), 0);
    case Kind::vector:
      if (operand.elements.size() == 1) return source(operand.elements.front(), type);
      [[fallthrough]];
    default:
      refuse("a register or a number is expected");
  }
}

Slot Decoder::result(const Operand& operand, Type type) {
  if (operand.kind == Kind::sink) return sink(type);
  if (operand.kind == Kind::vector && operand.elements.size() == 1) return result(operand.elements.front(), type);
  if (operand.kind != Kind::reg) refuse("the result must be a register");
  const Row row = scope_.row_of(operand.index);
  const Width wanted = width_of(type);
  if (row.width == wanted) return row.slot;
  if (row.width != Width::wide || wanted != Width::narrow) {
    refuse(fmt::format("{} is not a .{} register", scope_.function().registers[operand.index].name, name_of(type)));
  }
  const Slot low = sink(type);
  scope_.after(conversion(row, {low, wanted}, type));
  return low;
}

std::vector<Slot> Decoder::sources(const Operand& operand, Type type) {
  if (operand.kind != Kind::vector && operand.kind != Kind::pair) return {source(operand, type)};
  std::vector<Slot> slots;
  slots.reserve(operand.elements.size());
  for (const Operand& element : operand.elements) slots.push_back(source(element, type));
  return slots;
}

std::vector<Slot> Decoder::results(const Operand& operand, Type type) {
  if (operand.kind != Kind::vector && operand.kind != Kind::pair) return {result(operand, type)};
  std::vector<Slot> slots;
  slots.reserve(operand.elements.size());
  for (const Operand& element : operand.elements) slots.push_back(result(element, type));
  return slots;
}

Slot Decoder::constant(std::uint64_t bits, Type type) { return scope_.kernel().rows.constant(bits, width_of(type)); }

Slot Decoder::sink(Type type) { return scope_.kernel().rows.scratch(width_of(type)); }

AddressOperand Decoder::address(const Operand& operand, StateSpace space) {
  if (operand.kind != Kind::address) refuse("an address in brackets is expected");
  const bool wide = space == StateSpace::global || space == StateSpace::generic;
  if (operand.elements.empty()) return {constant(0, wide ? Type::u64 : Type::u32), wide, operand.value};
  const Operand& base = operand.elements.front();
  if (base.kind == Kind::reg) {
    const Row row = scope_.row_of(base.index);
    if (row.width != Width::narrow && row.width != Width::wide) refuse("an address has 32 or 64 bits");
    return {row.slot, row.width == Width::wide, operand.value};
  }
  if (base.kind != Kind::symbol) refuse("an address starts with a register or a variable");
  const Address origin = space == StateSpace::generic ? generic_origin(*this, locate(*this, base).space) : 0;
  return {address_of(*this, base, wide ? Width::wide : Width::narrow, origin), wide, operand.value};
}

std::int64_t Decoder::immediate(const Operand& operand) const {
  if (operand.kind != Kind::integer) refuse("an integer is expected");
  return operand.value;
}

Type Decoder::register_type(const Operand& operand) const {
  return operand.kind == Kind::reg ? scope_.function().registers[operand.index].type : Type::none;
}

void Decoder::refuse(std::string_view why) const {
  if (scope_.function().machine) throw InputError(std::string(why));
  throw InputError(fmt::format("{}:{}: cannot execute `{}`: {}", scope_.kernel().program.module->name,
                               instruction_.line, instruction_.text, why));
}

void Decoder::check_all_modifiers_taken() const {
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (!taken_[index]) refuse(fmt::format(".{} is not supported here", instruction_.modifiers[index]));
  }
}

void Decoder::keep_alive(std::shared_ptr<const void> value) { scope_.kernel().code.kept.push_back(std::move(value)); }

}  // namespace warpsim::exec
