#include "traces/ptx/parser/body.h"

#include <fmt/format.h>

#include <bit>
#include <deque>
#include <utility>

#include "traces/ptx/parser/constants.h"
#include "traces/ptx/parser/declarations.h"
#include "traces/ptx/parser/instructions.h"
#include "traces/ptx/parser/shorthands.h"
#include "traces/stream/added_opcodes.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

// A register that stands for a parameter or result.
struct Passed {
  Operand value;
  std::string variable;
  Type type = Type::b32;
};

// A move between a register and a .param variable, which shares the guard and the place of `model`.
Instruction param_access(bool load, const Passed& passed, const Instruction& model) {
  Operand address = named_operand(Kind::address, "");
  address.elements.push_back(named_operand(Kind::symbol, passed.variable));
  Instruction access = model;
  access.opcode = load ? "ld" : "st";
  access.modifiers = {"param"};
  if (passed.value.kind == Kind::vector) access.modifiers.push_back(fmt::format("v{}", passed.value.elements.size()));
  access.types = {passed.type};
  access.operands = load ? std::vector{passed.value, address} : std::vector{address, passed.value};
  return access;
}

class BodyParser {
 public:
  BodyParser(Lexer& lexer, const NameSet& module_names, Function& function, std::vector<Variable>& module_variables)
      : lexer_(lexer), function_(function), module_variables_(module_variables), scopes_(function, module_names) {}

  void parse() {
    lexer_.expect("{");
    open_block();
    results_ = declare_parameters(function_.results);
    for (const Passed& passed : declare_parameters(function_.parameters)) {
      append(param_access(true, passed, implied("ld.param", function_.line)));
    }
    std::uint32_t last_line = 0;
    while (scopes_.depth() > 0) {
      last_line = lexer_.peek().line;
      parse_statement();
    }
    if (falls_off_the_end()) add_instruction(implied("ret", last_line));
  }

 private:
  struct Labels {
    std::unordered_map<std::string_view, std::uint32_t> places;
    std::vector<std::uint32_t> open_branches;  // instructions with a label that is still only a name
  };

  [[nodiscard]] std::uint32_t here() const { return static_cast<std::uint32_t>(function_.instructions.size()); }

  static Instruction implied(std::string_view opcode, std::uint32_t line) {
    Instruction instruction;
    instruction.opcode = instruction.text = opcode;
    instruction.line = line;
    return instruction;
  }

  [[nodiscard]] bool falls_off_the_end() const {
    if (function_.instructions.empty() || last_target_ == here()) return true;
    const Instruction& last = function_.instructions.back();
    return last.guard || (last.opcode != "ret" && last.opcode != "exit" && last.opcode != "bra");
  }

  std::vector<Passed> declare_parameters(std::vector<Variable>& parameters) {
    std::vector<Passed> in_registers;
    for (Variable& parameter : parameters) {
      const std::string_view name = kept_names_.emplace_back(parameter.name);
      if (parameter.space == StateSpace::param) {
        parameter.name = scopes_.declare_variable(name);
        continue;
      }
      const std::uint64_t length = parameter.bytes / divide_up(bits_of(parameter.type), 8U);
      scopes_.declare_register(name, parameter.type, length == 2 || length == 4 ? static_cast<unsigned>(length) : 1,
                               std::nullopt);
      parameter.space = StateSpace::param;
      in_registers.push_back({scopes_.find(name).value_or(Operand{}), parameter.name, parameter.type});
    }
    return in_registers;
  }

  void parse_statement() {
    if (lexer_.accept("{")) {
      open_block();
    } else if (lexer_.at("}")) {
      close_block();
    } else if (lexer_.at(Token::Kind::directive)) {
      parse_directive();
    } else if (lexer_.at(Token::Kind::word) || lexer_.at("@")) {
      const Token first = lexer_.take();
      if (first.kind == Token::Kind::word && lexer_.accept(":")) {
        parse_label(first);
      } else {
        add_instruction(with_added_opcode(parse_instruction(first, lexer_, scopes_)));
      }
    } else if (!lexer_.accept(";")) {
      lexer_.fail_expecting("an instruction, a label or a declaration");
    }
  }

  // The vendor's assembler must accept the code, so a plug-in's instruction is written as a pragma and a stand-in.
  Instruction with_added_opcode(Instruction instruction) {
    if (added_opcode_.empty()) return instruction;
    instruction.text.replace(instruction.text.find(instruction.opcode), instruction.opcode.size(), added_opcode_);
    instruction.opcode = std::exchange(added_opcode_, {});
    instruction.modifiers.clear();
    return instruction;
  }

  void open_block() {
    lexer_.check_nesting(scopes_.depth());
    scopes_.open();
    labels_.emplace_back();
  }

  void close_block() {
    const Labels closed = std::move(labels_.back());
    labels_.pop_back();
    for (const std::uint32_t index : closed.open_branches) {
      Instruction& branch = function_.instructions[index];
      const Operand* missing = resolve(branch.operands.back(), closed);
      if (missing == nullptr) continue;
      if (labels_.empty()) lexer_.fail_at(branch.line, fmt::format("there is no label {}", in_quotes(missing->name)));
      labels_.back().open_branches.push_back(index);
    }
    scopes_.close();
    lexer_.take();
  }

  // Returns a label that is still open, if any. An open label has the value 1.
  const Operand* resolve(Operand& target, const Labels& labels) {
    const Operand* missing = nullptr;
    for (Operand& element : target.elements) {
      if (const Operand* open = resolve(element, labels)) missing = open;
    }
    if (target.value == 0) return missing;
    const auto place = labels.places.find(target.name);
    if (place == labels.places.end()) return &target;
    target.index = place->second;
    target.value = 0;
    last_target_ = std::max(last_target_, target.index);
    return nullptr;
  }

  void parse_label(const Token& label) {
    if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) {
      lexer_.skip_statement();
    } else if (lexer_.accept(".branchtargets")) {
      parse_branch_table(label.text);
    } else if (!labels_.back().places.emplace(label.text, here()).second) {
      lexer_.fail_at(label.line, fmt::format("label {} is defined twice", in_quotes(label.text)));
    }
  }

  void parse_branch_table(std::string_view name) {
    Operand table = named_operand(Kind::vector, "");
    for (bool more = true; more; more = lexer_.accept(",")) {
      const std::string_view stem = lexer_.expect(Token::Kind::word, "a label");
      for (const std::string& label : parse_family(lexer_, stem))
        table.elements.push_back({.kind = Kind::label, .value = 1, .name = label});
    }
    lexer_.expect(";");
    branch_tables_[name] = std::move(table);
  }

  void parse_directive() {
    const std::uint32_t line = lexer_.peek().line;
    if (lexer_.accept(".loc")) {
      source_.file = static_cast<std::uint32_t>(parse_count(lexer_));
      source_.line = static_cast<std::uint32_t>(parse_count(lexer_));
      lexer_.skip_line(line);
    } else if (lexer_.accept(".pragma")) {
      no_unroll_ = no_unroll_ || lexer_.at("\"nounroll\"");
      added_opcode_ = warpsim_pragma(lexer_);
      if (!added_opcode_.empty() && !find_added_opcode(added_opcode_)) {
        lexer_.fail("no plug-in adds the instruction '" + std::string(added_opcode_) + "'; load it with --plugin");
      }
      lexer_.skip_statement();
    } else if (starts_declaration(lexer_.peek())) {
      parse_declaration();
    } else {
      lexer_.fail(fmt::format("{} is not a directive that a function may hold", in_quotes(lexer_.peek().text)));
    }
  }

  void parse_declaration() {
    const Specifiers specifiers = parse_specifiers(lexer_);
    for (bool more = true; more; more = lexer_.accept(",")) {
      if (specifiers.is_register) {
        declare_register(specifiers);
      } else {
        declare_variable(specifiers);
      }
    }
    lexer_.expect(";");
  }

  void declare_register(const Specifiers& specifiers) {
    const std::string_view name = lexer_.expect(Token::Kind::word, "a register's name");
    std::optional<std::uint32_t> count;
    if (lexer_.accept("<")) {
      count = static_cast<std::uint32_t>(parse_count(lexer_));
      lexer_.expect(">");
    }
    scopes_.declare_register(name, specifiers.type, specifiers.vector_length, count);
  }

  void declare_variable(const Specifiers& specifiers) {
    for (Variable& variable : parse_variables(lexer_, specifiers)) {
      const bool module_wide = variable.space == StateSpace::global || variable.space == StateSpace::constant;
      variable.name = scopes_.declare_variable(kept_names_.emplace_back(variable.name), module_wide);
      (module_wide ? module_variables_ : function_.variables).push_back(std::move(variable));
    }
  }

  void add_instruction(Instruction instruction) {
    instruction.source = source_;
    instruction.no_unroll = std::exchange(no_unroll_, false);
    AddedInstructions added = expand_shorthands(instruction, function_, module_variables_, lexer_);
    for (Instruction& before : added.before) append(std::move(before));
    if (instruction.opcode == "call") {
      add_call(std::move(instruction));
      return;
    }
    if (instruction.opcode == "ret") {
      for (const Passed& passed : results_) append(param_access(false, passed, instruction));
    } else if (instruction.opcode == "bra" || instruction.opcode == "brx") {
      open_branch(instruction);
    }
    append(std::move(instruction));
    for (Instruction& after : added.after) append(std::move(after));
  }

  void open_branch(Instruction& branch) {
    Operand& target = branch.operands.back();
    if (branch.opcode == "brx") {
      const auto table = branch_tables_.find(target.name);
      if (table == branch_tables_.end()) {
        lexer_.fail_at(branch.line, fmt::format("{} is not a list of .branchtargets", in_quotes(target.name)));
      }
      target = table->second;
    } else {
      target.value = 1;
    }
    labels_.back().open_branches.push_back(here());
  }

  void add_call(Instruction call) {
    std::vector<Instruction> afterwards;
    for (Operand& result : call.operands[0].elements) {
      if (result.kind == Kind::reg || result.kind == Kind::vector)
        afterwards.push_back(param_access(true, pass_in_variable(result), call));
    }
    for (Operand& argument : call.operands[2].elements) {
      if (argument.kind != Kind::symbol) append(param_access(false, pass_in_variable(argument), call));
    }
    append(std::move(call));
    for (Instruction& load : afterwards) append(std::move(load));
  }

  // Replaces a call's register, vector of registers or literal with a new .param variable.
  Passed pass_in_variable(Operand& operand) {
    Variable variable;
    variable.name = fmt::format(".passed{}", function_.variables.size());
    variable.space = StateSpace::param;
    const bool is_vector = operand.kind == Kind::vector && !operand.elements.empty();
    const Operand& first = is_vector ? operand.elements.front() : operand;
    variable.type = first.kind == Kind::real32 ? Type::b32 : Type::b64;
    if (first.kind == Kind::reg) variable.type = function_.registers[first.index].type;
    const auto length = static_cast<unsigned>(is_vector ? operand.elements.size() : 1);
    variable.bytes = variable.alignment = std::bit_ceil(length) * divide_up(bits_of(variable.type), 8U);
    function_.variables.push_back(variable);
    return {std::exchange(operand, named_operand(Kind::symbol, variable.name)), variable.name, variable.type};
  }

  void append(Instruction instruction) { function_.instructions.push_back(std::move(instruction)); }

  Lexer& lexer_;
  Function& function_;
  std::vector<Variable>& module_variables_;
  std::deque<std::string> kept_names_;  // the scopes hold views of them
  Scopes scopes_;
  std::vector<Labels> labels_;
  std::unordered_map<std::string_view, Operand> branch_tables_;
  std::vector<Passed> results_;
  SourceLocation source_;
  std::uint32_t last_target_ = 0;
  bool no_unroll_ = false;
  std::string_view added_opcode_;  // for the next instruction
};

}  // namespace

void parse_body(Lexer& lexer, const NameSet& module_names, Function& function,
                std::vector<Variable>& module_variables) {
  BodyParser(lexer, module_names, function, module_variables).parse();
}

}  // namespace warpsim::ptx
