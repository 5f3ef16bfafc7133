#include "traces/ptx/parser/declarations.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "traces/ptx/parser/constants.h"

namespace warpsim::ptx {
namespace {

constexpr std::uint32_t kMaxAlignment = 1U << 24;

std::optional<StateSpace> space_named(std::string_view directive) {
  if (directive == ".global" || directive == ".tex") return StateSpace::global;
  if (directive == ".shared") return StateSpace::shared;
  if (directive == ".local") return StateSpace::local;
  if (directive == ".const") return StateSpace::constant;
  if (directive == ".param") return StateSpace::param;
  return std::nullopt;
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const auto alignment = static_cast<std::uint32_t>(parse_count(lexer, kMaxAlignment));
  if (!std::has_single_bit(alignment)) lexer.fail(fmt::format("alignment {} is not a power of two", alignment));
  return alignment;
}

// ".ptr .global .align 16" describes what a parameter points to, not the parameter.
void skip_pointee(Lexer& lexer) {
  if (space_named(lexer.peek().text)) lexer.take();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

void parse_attributes(Lexer& lexer, Specifiers& specifiers) {
  lexer.expect("(");
  for (unsigned depth = 1; depth > 0; lexer.take()) {
    if (lexer.at(Token::Kind::end)) lexer.fail_expecting("')'");
    if (lexer.at(".managed")) specifiers.is_managed = true;
    if (lexer.at("(")) ++depth;
    if (lexer.at(")")) --depth;
  }
}

void parse_specifier(Lexer& lexer, Specifiers& specifiers) {
  const Token token = lexer.take();
  const std::string_view text = token.text;
  if (const auto type = type_named(text.substr(1))) {
    specifiers.type = *type;
  } else if (const auto space = space_named(text)) {
    specifiers.space = *space;
  } else if (text == ".reg") {
    specifiers.is_register = true;
  } else if (text == ".align") {
    specifiers.alignment = parse_alignment(lexer);
  } else if (text == ".v2" || text == ".v4") {
    specifiers.vector_length = text == ".v2" ? 2 : 4;
  } else if (text == ".ptr") {
    specifiers.points_to_constants = lexer.at(".const");
    skip_pointee(lexer);
  } else if (text == ".attribute") {
    parse_attributes(lexer, specifiers);
  } else if (text == ".texref" || text == ".samplerref" || text == ".surfref") {
    specifiers.type = Type::b64;
  } else if (text == ".extern") {
    specifiers.is_extern = true;
  } else {
    lexer.fail_at(token.line, fmt::format("{} is not a known type or attribute", in_quotes(text)));
  }
}

unsigned bytes_of(Type type) { return divide_up(bits_of(type), 8U); }

// The bits that a literal gives an element of `type`.
std::uint64_t element_bits(const Operand& literal, Type type) {
  const auto bits = static_cast<std::uint64_t>(literal.value);
  if (type != Type::f32 && type != Type::f64) return bits;
  auto real = static_cast<double>(literal.value);
  if (literal.kind == Operand::Kind::real64) real = std::bit_cast<double>(bits);
  if (literal.kind == Operand::Kind::real32) {
    if (type == Type::f32) return bits;
    real = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                           : std::bit_cast<std::uint64_t>(real);
}

class InitialValue {
 public:
  // `rows[d]` is the size in bytes of what a brace list at depth d fills; 0 if the declaration leaves it open.
  InitialValue(Lexer& lexer, Variable& variable, std::vector<std::uint64_t> rows)
      : lexer_(lexer), variable_(variable), rows_(std::move(rows)) {}

  // Returns the bytes that the value covers.
  std::uint64_t parse(unsigned depth = 0) {
    lexer_.check_nesting(depth);
    if (!lexer_.accept("{")) {
      parse_element();
      return offset_;
    }
    const std::uint64_t start = offset_;
    while (!lexer_.at("}")) {
      parse(depth + 1);
      if (!lexer_.accept(",")) break;
    }
    lexer_.expect("}");
    if (depth > 0 && depth < rows_.size()) offset_ = std::max(offset_, start + rows_[depth]);
    return offset_;
  }

 private:
  void parse_element() {
    if (lexer_.at(Token::Kind::word) && !lexer_.at("WARP_SZ")) {
      parse_pointer(std::nullopt);
      store(0);
      return;
    }
    const Operand literal = parse_constant(lexer_);
    store(lexer_.accept("(") ? parse_masked(literal) : element_bits(literal, variable_.type));
  }

  // "0xFF00(name)" picks one byte of an address.
  std::uint64_t parse_masked(const Operand& mask) {
    const unsigned byte = lowest_bit(static_cast<std::uint64_t>(mask.value)) / 8 % 8;
    std::uint64_t bits = 0;
    if (lexer_.at(Token::Kind::word)) {
      parse_pointer(byte);
    } else {
      bits = static_cast<std::uint64_t>(parse_integer(lexer_)) >> (8 * byte) & 0xff;
    }
    lexer_.expect(")");
    return bits;
  }

  void parse_pointer(std::optional<unsigned> byte) {
    if (!byte && bits_of(variable_.type) != 64) lexer_.fail("an address needs a 64-bit element");
    Variable::Pointer pointer;
    pointer.offset = offset_;
    pointer.byte = byte;
    pointer.symbol = lexer_.take().text;
    pointer.generic = pointer.symbol == "generic" && lexer_.accept("(");
    if (pointer.generic) {
      pointer.symbol = lexer_.expect(Token::Kind::word, "a variable's name");
      lexer_.expect(")");
    }
    pointer.addend = parse_offset(lexer_);
    variable_.pointers.push_back(std::move(pointer));
  }

  void store(std::uint64_t bits) {
    const std::uint64_t end = offset_ + bytes_of(variable_.type);
    lexer_.count_initial_bytes(end - variable_.initial.size());
    variable_.initial.resize(end);
    for (; offset_ < end; ++offset_, bits >>= 8) variable_.initial[offset_] = static_cast<std::uint8_t>(bits);
  }

  Lexer& lexer_;
  Variable& variable_;
  std::vector<std::uint64_t> rows_;
  std::uint64_t offset_ = 0;
};

// The bytes of the whole array, of each of its rows, and so on down to one element.
std::vector<std::uint64_t> parse_dimensions(Lexer& lexer, std::uint64_t element_bytes) {
  std::vector<std::uint64_t> rows;
  while (lexer.accept("[")) {
    lexer.check_nesting(rows.size());
    rows.push_back(lexer.at("]") ? 0 : static_cast<std::uint64_t>(parse_integer(lexer)));
    lexer.expect("]");
  }
  rows.push_back(element_bytes);
  for (std::size_t index = rows.size() - 1; index-- > 0;) {
    if (rows[index] > kMaxVariableBytes / std::max<std::uint64_t>(rows[index + 1], 1)) {
      lexer.fail(fmt::format("a variable is limited to {} bytes", kMaxVariableBytes));
    }
    rows[index] *= rows[index + 1];
  }
  return rows;
}

}  // namespace

bool starts_declaration(const Token& token) {
  return token.text == ".reg" || token.text == ".extern" || space_named(token.text).has_value();
}

Specifiers parse_specifiers(Lexer& lexer) {
  Specifiers specifiers;
  while (lexer.at(Token::Kind::directive)) parse_specifier(lexer, specifiers);
  if (specifiers.type == Type::none) lexer.fail_expecting("a type, such as .b32");
  if (specifiers.is_register == (specifiers.space != StateSpace::generic)) {
    lexer.fail("a declaration needs one state space, such as .reg, .param or .global");
  }
  return specifiers;
}

Variable parse_variable(Lexer& lexer, const Specifiers& specifiers) {
  const unsigned element_bytes = bytes_of(specifiers.type) * specifiers.vector_length;
  Variable variable;
  variable.line = lexer.peek().line;
  variable.name = lexer.expect(Token::Kind::word, "a name");
  variable.space = specifiers.space;
  variable.type = specifiers.type;
  variable.alignment = specifiers.alignment != 0 ? specifiers.alignment : element_bytes;
  variable.is_extern = specifiers.is_extern;
  variable.is_managed = specifiers.is_managed;
  const std::vector<std::uint64_t> rows = parse_dimensions(lexer, element_bytes);
  variable.bytes = rows.front();
  if (!lexer.accept("=")) return variable;
  const std::uint64_t covered = InitialValue(lexer, variable, rows).parse();
  if (variable.bytes == 0) variable.bytes = std::min(covered, kMaxVariableBytes);
  if (covered > variable.bytes) {
    lexer.fail_at(variable.line, fmt::format("{} has more initial values than elements", in_quotes(variable.name)));
  }
  return variable;
}

std::vector<Variable> parse_variables(Lexer& lexer, const Specifiers& specifiers) {
  std::vector<Variable> variables;
  variables.push_back(parse_variable(lexer, specifiers));
  if (!lexer.at("<")) return variables;
  const Variable model = std::exchange(variables, {}).front();
  for (const std::string& name : parse_family(lexer, model.name)) {
    lexer.count_initial_bytes(model.initial.size());
    variables.emplace_back(model).name = name;
  }
  return variables;
}

std::vector<std::string> parse_family(Lexer& lexer, std::string_view name) {
  constexpr std::uint64_t kLargestFamily = 4096;
  if (!lexer.accept("<")) return {std::string(name)};
  std::vector<std::string> names(parse_count(lexer, kLargestFamily));
  lexer.expect(">");
  lexer.count_initial_bytes(names.size() * (sizeof(Variable) + name.size()));  // a short text must not fill memory
  for (std::size_t number = 0; number < names.size(); ++number) names[number] = fmt::format("{}{}", name, number);
  return names;
}

}  // namespace warpsim::ptx
