#include "traces/ptx/parser/shorthands.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "traces/ptx/parser/scopes.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

const Variable* variable_named(std::string_view name, const Function& function, const std::vector<Variable>& others) {
  for (const std::vector<Variable>* list : {&function.variables, &function.parameters, &function.results, &others}) {
    if (const auto found = std::ranges::find(*list, name, &Variable::name); found != list->end()) return &*found;
  }
  return nullptr;
}

std::string space_name(StateSpace space) {
  if (space == StateSpace::shared) return "shared";
  if (space == StateSpace::local) return "local";
  if (space == StateSpace::param) return "param";
  return space == StateSpace::constant ? "const" : "global";
}

struct Expander {
  Instruction& instruction;
  Function& function;
  const std::vector<Variable>& module_variables;
  const Lexer& lexer;
  AddedInstructions added{};

  Operand temporary(Type type) {
    const auto index = static_cast<std::uint32_t>(function.registers.size());
    function.registers.push_back({fmt::format(".temporary{}", index), type});
    return register_operand(index);
  }

  // It has the text and the place of the instruction that it comes from.
  [[nodiscard]] Instruction helper(const char* opcode, std::vector<Type> types, std::vector<Operand> operands) const {
    Instruction made = instruction;
    made.opcode = opcode;
    made.modifiers.clear();
    made.types = std::move(types);
    made.operands = std::move(operands);
    return made;
  }

  // Adds an instruction before this one, and gives its result.
  Operand compute(const char* opcode, std::vector<Type> types, std::vector<Operand> operands,
                  const std::string& modifier = "") {
    operands.insert(operands.begin(), temporary(types.front()));
    Instruction& made = added.before.emplace_back(helper(opcode, std::move(types), std::move(operands)));
    made.guard.reset();
    if (!modifier.empty()) made.modifiers = {modifier};
    return made.operands.front();
  }

  [[nodiscard]] Type integer_type_of(const Operand& reg) const {
    const auto& [name, type] = function.registers[reg.index];
    const unsigned bits = bits_of(type);
    if (is_float(type) || bits < 16 || bits > 64)
      lexer.fail_at(instruction.line, fmt::format("{} must be an integer register here", in_quotes(name)));
    return bits == 16 ? Type::u16 : bits == 32 ? Type::u32 : Type::u64;
  }

  void expand_operand(Operand& operand) {
    for (Operand& element : operand.elements) expand_operand(element);
    if (operand.kind == Kind::address && operand.name == kArrayElement) expand_element(operand);
    if (operand.kind == Kind::reg && operand.value != 0) {
      const Operand number{.kind = Kind::integer, .value = std::exchange(operand.value, 0)};
      operand = compute("add", {integer_type_of(operand)}, {operand, number});
    }
  }

  // An index counts values of the array's type, whatever its dimensions.
  void expand_element(Operand& operand) {
    Operand base = operand.elements.front(), index = operand.elements.back();
    const Variable* const array = variable_named(base.name, function, module_variables);
    if (array == nullptr) lexer.fail_at(instruction.line, fmt::format("{} is not an array", in_quotes(base.name)));
    const bool gives_address = instruction.opcode == "mov" || instruction.opcode == "cvta";
    const Operand size{.kind = Kind::integer, .value = divide_up(bits_of(array->type), 8U)};
    std::int64_t offset = 0;
    if (index.kind == Kind::reg) {
      const bool is_generic = !gives_address && instruction.space() == StateSpace::generic;
      base = is_generic ? compute("cvta", {Type::u64}, {base}, space_name(array->space))
                        : compute("mov", {Type::u64}, {base});
      if (const Type type = integer_type_of(index); type != Type::u64)
        index = compute("cvt", {Type::u64, type}, {index});
      base = compute("mad", {Type::u64}, {index, size, base}, "lo");
    } else {
      offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(index.value) * size.value);
    }
    operand = gives_address ? base : Operand{.kind = Kind::address, .elements = {base}};
    operand.value = offset;
  }

  // The hardware works on pairs: .v8.f16 is .v4.f16x2.
  void pair_halves() {
    const bool returns = instruction.opcode == "atom";
    const std::size_t count = instruction.vector_length(), source = returns ? 2 : 1;
    std::vector<Operand>& operands = instruction.operands;
    if (operands.size() <= source || operands[source].elements.size() != count) return;  // the executor says why not
    const bool has_results = returns && operands[0].elements.size() == count;
    const auto pair_in = [](const Operand& vector, std::size_t first) {
      return Operand{.kind = Kind::vector, .elements = {vector.elements[first], vector.elements[first + 1]}};
    };
    Operand sources{.kind = Kind::vector}, results{.kind = Kind::vector};
    for (std::size_t first = 0; first < count; first += 2) {
      sources.elements.push_back(compute("mov", {Type::b32}, {pair_in(operands[source], first)}));
      if (!has_results) continue;
      results.elements.push_back(temporary(Type::b32));
      added.after.push_back(helper("mov", {Type::b32}, {pair_in(operands[0], first), results.elements.back()}));
    }
    operands[source] = sources;
    if (has_results) operands[0] = results;
    instruction.types = {instruction.type() == Type::f16 ? Type::f16x2 : Type::bf16x2};
    std::erase(instruction.modifiers, fmt::format("v{}", count));
    if (count > 2) instruction.modifiers.push_back(fmt::format("v{}", count / 2));
  }

  void widen_stack_pointer() {
    const std::size_t first_source = instruction.opcode == "stackrestore" ? 0 : 1;
    std::vector<Operand>& operands = instruction.operands;
    if (first_source < operands.size() && operands[first_source].kind == Kind::reg)
      operands[first_source] = compute("cvt", {Type::u64, Type::u32}, {operands[first_source]});
    if (first_source == 1) {
      const Operand narrow = std::exchange(operands[0], temporary(Type::u64));
      added.after.push_back(helper("cvt", {Type::u32, Type::u64}, {narrow, operands[0]}));
    }
    instruction.types = {Type::u64};
  }
};

void make_generic(Instruction& instruction, const Function& function, const Module& module) {
  if (instruction.operands.size() < 2) return;
  const Operand& source = instruction.operands[1];
  if (instruction.opcode == "mov" && source.kind == Kind::symbol && bits_of(instruction.type()) == 64) {
    const Variable* const variable = variable_named(source.name, function, module.variables);
    if (variable == nullptr || variable->space != StateSpace::constant) return;
    instruction.opcode = "cvta";
    instruction.modifiers = {"const"};
    instruction.types = {Type::u64};
    return;
  }
  const Operand& pointer = source.elements.empty() ? source : source.elements.front();
  if (instruction.space() != StateSpace::constant || pointer.kind != Kind::reg ||
      bits_of(function.registers[pointer.index].type) != 64) {
    return;
  }
  if (instruction.opcode == "ld") std::erase(instruction.modifiers, "const");
  if (instruction.opcode == "cvta") {
    instruction.opcode = "mov";
    instruction.modifiers.clear();
  }
}

std::uint64_t largest_last_argument(const Function& callee, const Module& module) {
  std::uint64_t bytes = 0;
  for (const Function& caller : module.functions) {
    for (const Instruction& call : caller.instructions) {
      if (call.opcode != "call" || call.operands[2].elements.size() != callee.parameters.size()) continue;
      if (call.operands[1].kind == Kind::symbol && call.operands[1].name != callee.name) continue;
      if (const Variable* const argument =
              variable_named(call.operands[2].elements.back().name, caller, module.variables))
        bytes = std::max(bytes, argument->bytes);
    }
  }
  return bytes;
}

}  // namespace

void size_open_parameters(Module& module) {
  for (Function& function : module.functions) {
    if (!function.is_kernel && !function.parameters.empty() && function.parameters.back().bytes == 0)
      function.parameters.back().bytes = largest_last_argument(function, module);
  }
}

AddedInstructions expand_shorthands(Instruction& instruction, Function& function,
                                    const std::vector<Variable>& module_variables, const Lexer& lexer) {
  if (instruction.operands.empty()) return {};
  const Operand& first = instruction.operands.front();
  const auto is_sum = [](const Operand& operand) { return operand.kind == Kind::reg && operand.value != 0; };
  if ((is_sum(first) || std::ranges::any_of(first.elements, is_sum)) && !register_use(instruction).writes.empty())
    lexer.fail_at(instruction.line, "a result must be a register, not a sum");

  Expander expander{instruction, function, module_variables, lexer};
  for (Operand& operand : instruction.operands) expander.expand_operand(operand);
  const std::string_view opcode = instruction.opcode;
  const Type type = instruction.type();
  if ((type == Type::f16 || type == Type::bf16) && (opcode == "atom" || opcode == "red") &&
      instruction.vector_length() > 1) {
    expander.pair_halves();
  }
  if (type == Type::u32 && (opcode == "alloca" || opcode == "stacksave" || opcode == "stackrestore"))
    expander.widen_stack_pointer();
  return std::move(expander.added);
}

void make_constant_pointers_generic(Module& module) {
  for (Function& function : module.functions) {
    for (Instruction& instruction : function.instructions) make_generic(instruction, function, module);
  }
}

}  // namespace warpsim::ptx
