#include "traces/ptx/parser/constants.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

Operand constant(Kind kind, std::uint64_t bits) {
  Operand operand;
  operand.kind = kind;
  operand.value = static_cast<std::int64_t>(bits);
  return operand;
}

template <typename Number, typename... Base>
std::optional<Number> read_whole(std::string_view text, Base... base) {
  Number number{};
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [stop, error] = std::from_chars(first, last, number, base...);
  return error == std::errc{} && stop == last ? std::optional(number) : std::nullopt;
}

std::optional<Operand> read_digits(Kind kind, std::string_view digits, int base) {
  const auto bits = read_whole<std::uint64_t>(digits, base);
  return bits ? std::optional(constant(kind, *bits)) : std::nullopt;
}

std::optional<Operand> read_literal(std::string_view text) {
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | ' ' : 0;  // lower case
  if (prefix == 'f') return text.size() == 10 ? read_digits(Kind::real32, text.substr(2), 16) : std::nullopt;
  if (prefix == 'd') return text.size() == 18 ? read_digits(Kind::real64, text.substr(2), 16) : std::nullopt;
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto real = read_whole<double>(text);
    return real ? std::optional(constant(Kind::real64, std::bit_cast<std::uint64_t>(*real))) : std::nullopt;
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') return read_digits(Kind::integer, text.substr(2), prefix == 'x' ? 16 : 2);
  return read_digits(Kind::integer, text, text.starts_with('0') ? 8 : 10);
}

Operand parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return constant(Kind::integer, kWarpSize);
  if (!lexer.at(Token::Kind::number)) lexer.fail_expecting("a number");
  std::optional<Operand> literal = read_literal(lexer.peek().text);
  if (!literal) lexer.fail(fmt::format("{} is not a number that fits 64 bits", in_quotes(lexer.peek().text)));
  lexer.take();
  return std::move(*literal);
}

// 0 for what is not a binary operator.
int precedence(const Token& token) {
  if (token.kind != Token::Kind::symbol) return 0;
  const std::string_view text = token.text;
  if (text == "*" || text == "/" || text == "%") return 6;
  if (text == "+" || text == "-") return 5;
  if (text == "<<" || text == ">>") return 4;
  if (text == "&") return 3;
  if (text == "^") return 2;
  return text == "|" ? 1 : 0;
}

std::uint64_t integer_bits(const Lexer& lexer, const Operand& operand) {
  if (operand.kind != Kind::integer) lexer.fail("expected an integer, found a floating-point number");
  return static_cast<std::uint64_t>(operand.value);
}

std::uint64_t apply(const Lexer& lexer, char operation, std::uint64_t left, std::uint64_t right) {
  if ((operation == '/' || operation == '%') && right == 0) lexer.fail("division by zero in a constant");
  const auto signed_left = static_cast<std::int64_t>(left);
  const auto signed_right = static_cast<std::int64_t>(right);
  switch (operation) {
    case '*':
      return left * right;
    case '/':
      return signed_right == -1 ? 0 - left : static_cast<std::uint64_t>(signed_left / signed_right);
    case '%':
      return left % right;
    case '+':
      return left + right;
    case '-':
      return left - right;
    case '<':
      return left << (right & 63);
    case '>':
      return static_cast<std::uint64_t>(signed_left >> (right & 63));
    case '&':
      return left & right;
    case '^':
      return left ^ right;
    default:
      return left | right;
  }
}

Operand parse_expression(Lexer& lexer, int weakest, unsigned depth);

Operand negate(const Operand& operand) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (operand.kind == Kind::integer) return constant(operand.kind, 0 - bits);
  return constant(operand.kind, bits ^ std::uint64_t{1} << (operand.kind == Kind::real32 ? 31 : 63));
}

Operand parse_unary(Lexer& lexer, unsigned depth) {
  lexer.check_nesting(depth);
  if (lexer.accept("-")) return negate(parse_unary(lexer, depth + 1));
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("~")) return constant(Kind::integer, ~integer_bits(lexer, parse_unary(lexer, depth + 1)));
  if (lexer.accept("!")) return constant(Kind::integer, parse_unary(lexer, depth + 1).value == 0 ? 1 : 0);
  if (!lexer.accept("(")) return parse_literal(lexer);
  Operand inner = parse_expression(lexer, 1, depth + 1);
  lexer.expect(")");
  return inner;
}

Operand parse_expression(Lexer& lexer, int weakest, unsigned depth) {
  Operand left = parse_unary(lexer, depth);
  while (precedence(lexer.peek()) >= weakest) {
    const Token operation = lexer.take();
    const Operand right = parse_expression(lexer, precedence(operation) + 1, depth + 1);
    left = constant(Kind::integer,
                    apply(lexer, operation.text.front(), integer_bits(lexer, left), integer_bits(lexer, right)));
  }
  return left;
}

}  // namespace

Operand parse_constant(Lexer& lexer) { return parse_expression(lexer, 1, 0); }

std::int64_t parse_integer(Lexer& lexer) {
  return static_cast<std::int64_t>(integer_bits(lexer, parse_constant(lexer)));
}

std::uint64_t parse_count(Lexer& lexer, std::uint64_t largest) {
  const std::uint32_t line = lexer.peek().line;
  const std::uint64_t count = integer_bits(lexer, parse_literal(lexer));
  if (count > largest) lexer.fail_at(line, fmt::format("{} is more than the limit of {}", count, largest));
  return count;
}

std::int64_t parse_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

}  // namespace warpsim::ptx
