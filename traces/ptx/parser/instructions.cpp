#include "traces/ptx/parser/instructions.h"

#include <fmt/format.h>

#include "traces/base/text_file.h"
#include "traces/ptx/parser/constants.h"
#include "traces/ptx/parser/shorthands.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

// On one line, with single spaces and no comments.
std::string tidy_text(std::string_view written) {
  std::string text;
  text.reserve(written.size());
  for (std::size_t index = 0; index < written.size(); ++index) {
    if (written[index] == '/' && written.substr(index).starts_with("//")) {
      index = std::min(written.find('\n', index), written.size()) - 1;
    } else if (static_cast<unsigned char>(written[index]) > ' ') {
      text += written[index];
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
  }
  return text;
}

void split_mnemonic(std::string_view mnemonic, Instruction& instruction) {
  std::size_t dot = mnemonic.find('.');
  instruction.opcode = mnemonic.substr(0, dot);
  while (dot != std::string_view::npos) {
    mnemonic.remove_prefix(dot + 1);
    dot = mnemonic.find('.');
    const std::string_view part = mnemonic.substr(0, dot);
    if (const auto type = type_named(part)) {
      instruction.types.push_back(*type);
    } else {
      instruction.modifiers.emplace_back(part);
    }
  }
}

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Scopes& scopes) : lexer_(lexer), scopes_(scopes) {}

  Operand guard() {
    const bool negated = lexer_.accept("!");
    return predicate(negated);
  }

  std::vector<Operand> operands_of(std::string_view opcode) {
    if (opcode == "call") return call();
    std::vector<Operand> operands;
    if (opcode == "bra" || opcode == "brx") {
      if (opcode == "brx") {
        operands.push_back(operand(0));
        lexer_.expect(",");
      }
      operands.push_back(named_operand(Kind::label, lexer_.expect(Token::Kind::word, "a label")));
    } else if (!lexer_.at(";")) {
      operands.reserve(3);
      append_list(operands, 0);
    }
    return operands;
  }

 private:
  void append_list(std::vector<Operand>& operands, unsigned depth) {
    operands.push_back(operand(depth));
    while (lexer_.accept(",")) operands.push_back(operand(depth));
  }

  Operand operand(unsigned depth) {
    lexer_.check_nesting(depth);
    Operand first = single(depth);
    if (!lexer_.accept("|")) return first;
    Operand pair = named_operand(Kind::pair, "");
    pair.elements = {std::move(first), name()};
    return pair;
  }

  [[nodiscard]] bool at_name() const { return lexer_.at(Token::Kind::word) && !lexer_.at("WARP_SZ"); }

  Operand single(unsigned depth) {
    if (at_name()) return name_and_offset();
    if (lexer_.accept("[")) return address(depth);
    if (lexer_.accept("{")) return list("}", depth);
    if (lexer_.at("!") || lexer_.at("-")) {
      const Lexer before = lexer_;
      lexer_.take();
      if (at_name()) return predicate(true);
      lexer_ = before;
    }
    if (lexer_.at(";") || lexer_.at(",")) lexer_.fail_expecting("an operand");
    return parse_constant(lexer_);
  }

  Operand name() {
    if (lexer_.accept("_")) return {};
    if (!lexer_.at(Token::Kind::word)) lexer_.fail_expecting("a name");
    std::optional<Operand> found = scopes_.find(lexer_.peek().text);
    if (!found) lexer_.fail(fmt::format("{} is not declared", in_quotes(lexer_.peek().text)));
    lexer_.take();
    return std::move(*found);
  }

  Operand name_and_offset() {
    Operand named = name();
    if (named.kind == Kind::symbol && lexer_.accept("[")) return array_element(std::move(named));
    if (named.kind == Kind::symbol || (named.kind == Kind::reg && lexer_.at("+"))) named.value = parse_offset(lexer_);
    return named;
  }

  Operand array_element(Operand array) {
    Operand index{.kind = Kind::integer};
    if (at_name()) index = predicate(false);
    index.value = index.kind == Kind::reg ? parse_offset(lexer_) : parse_integer(lexer_);
    lexer_.expect("]");
    return {.kind = Kind::address, .name = std::string(kArrayElement), .elements = {std::move(array), index}};
  }

  Operand predicate(bool negated) {
    Operand named = name();
    if (named.kind != Kind::reg) lexer_.fail("expected a register before this");
    named.negated = negated;
    return named;
  }

  Operand list(std::string_view close, unsigned depth) {
    Operand vector = named_operand(Kind::vector, "");
    if (!lexer_.at(close)) append_list(vector.elements, depth + 1);
    lexer_.expect(close);
    return vector;
  }

  Operand address(unsigned depth) {
    Operand result = named_operand(Kind::address, "");
    if (at_name()) {
      result.elements.push_back(name());
      result.value = parse_offset(lexer_);
    } else {
      result.value = parse_integer(lexer_);
    }
    if (lexer_.accept(",")) append_list(result.elements, depth + 1);
    lexer_.expect("]");
    lexer_.accept(".unified");  // it says that the address is the same on the host, as all are here
    return result;
  }

  std::vector<Operand> call() {
    std::vector<Operand> operands(3, named_operand(Kind::vector, ""));
    if (lexer_.accept("(")) {
      operands[0] = list(")", 0);
      lexer_.expect(",");
    }
    operands[1] = name();
    if (operands[1].kind != Kind::symbol && operands[1].kind != Kind::reg) lexer_.fail("a call needs a function");
    while (lexer_.accept(",")) {
      if (lexer_.accept("(")) {
        operands[2] = list(")", 0);
      } else {
        lexer_.expect(Token::Kind::word, "a prototype");
      }
    }
    return operands;
  }

  Lexer& lexer_;
  Scopes& scopes_;
};

}  // namespace

Instruction parse_instruction(const Token& first, Lexer& lexer, Scopes& scopes) {
  Instruction instruction;
  instruction.line = first.line;
  OperandParser parser(lexer, scopes);
  if (first.text == "@") {
    instruction.guard = parser.guard();
    split_mnemonic(lexer.expect(Token::Kind::word, "an instruction"), instruction);
  } else {
    split_mnemonic(first.text, instruction);
  }
  if (lower_case(instruction.opcode) != instruction.opcode) {
    lexer.fail_at(first.line,
                  fmt::format("{} is not an instruction; write it in lower case", in_quotes(instruction.opcode)));
  }
  while (lexer.at(Token::Kind::directive)) {  // "ld .global .f32" is legal
    const std::string opcode = instruction.opcode;
    split_mnemonic(lexer.take().text, instruction);
    instruction.opcode = opcode;
  }
  instruction.operands = parser.operands_of(instruction.opcode);
  instruction.text = tidy_text({first.text.begin(), lexer.peek().text.end()});
  lexer.expect(";");
  return instruction;
}

}  // namespace warpsim::ptx
