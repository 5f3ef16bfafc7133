#include "traces/sass/operand.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "traces/base/number.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

[[noreturn]] void refuse_operand(std::string_view text) {
  throw Untranslatable(fmt::format("the operand {} is not supported", text));
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::optional<Operand> parse_number(std::string_view text) {
  const bool negative = remove_prefix(text, "-");
  remove_prefix(text, "+");
  if (remove_prefix(text, "0x")) {
    const std::optional bits = number_from<std::uint64_t>(text, 16);
    if (!bits) return std::nullopt;
    return Operand{.kind = Kind::integer, .value = static_cast<std::int64_t>(negative ? 0 - *bits : *bits)};
  }
  const std::optional real = text == "QNAN" || text == "SNAN" ? std::optional(std::nan("")) : number_from<double>(text);
  return real ? std::optional(Operand{.kind = Kind::real, .real = negative ? -*real : *real}) : std::nullopt;
}

bool parse_register(std::string_view text, Operand& operand) {
  const bool uniform = remove_prefix(text, "U");
  const bool is_predicate = remove_prefix(text, "P");
  if (!is_predicate && !remove_prefix(text, "R")) return false;
  const unsigned count = is_predicate ? 7 : uniform ? 63 : Operand::kZero;
  const bool fixed = text == (is_predicate ? "T" : "Z");
  const unsigned number = fixed ? Operand::kZero : number_from<unsigned>(text).value_or(count);
  if (!fixed && number >= count) return false;
  operand.kind = is_predicate ? Kind::predicate : Kind::reg;
  operand.uniform = uniform;
  operand.number = number;
  return true;
}

// Removes "[...]" from the start of the text, and gives what it held.
std::string_view take_brackets(std::string_view& text) {
  const std::size_t end = text.find(']');
  if (!text.starts_with('[') || end == std::string_view::npos) refuse_operand(text);
  const std::string_view inside = text.substr(1, end - 1);
  if (inside.find('[') != std::string_view::npos) refuse_operand(text);
  text.remove_prefix(end + 1);
  return inside;
}

void add_terms(std::string_view sum, Operand& operand) {
  for (const std::string_view text : split(sum, '+')) {
    Operand term = parse_operand(text);
    if (term.kind != Kind::integer && term.kind != Kind::reg) refuse_operand(sum);
    operand.value =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.value) + static_cast<std::uint64_t>(term.value));
    if (term.kind == Kind::reg && !term.is_fixed()) operand.terms.push_back(std::move(term));
  }
}

// Removes the operand itself from the text, which leaves its suffixes.
void parse_core(std::string_view& text, Operand& operand) {
  if (text.starts_with("c[")) {
    text.remove_prefix(1);
    operand.kind = Kind::constant;
    operand.number = static_cast<unsigned>(parse_operand(take_brackets(text)).value);
    remove_prefix(text, " ");
    add_terms(take_brackets(text), operand);
    return;
  }
  if (remove_prefix(text, "desc") || remove_prefix(text, "gdesc")) {
    operand.name = take_brackets(text);
    if (!parse_register(operand.name, operand)) refuse_operand(operand.name);
    operand.kind = Kind::descriptor;
    if (!text.starts_with('[')) return;
  }
  if (text.starts_with('[')) {
    operand.kind = Kind::address;
    add_terms(take_brackets(text), operand);
    return;
  }
  const std::string_view stem = text.substr(0, text.find_first_of(".|"));
  if (parse_register(stem, operand)) {
    text.remove_prefix(stem.size());
  } else {
    operand.name = std::exchange(text, {});
  }
}

std::optional<Operand> parse_symbol(std::string_view text) {
  for (const auto& [prefix, kind] :
       {std::pair{"`(", Kind::label}, {"32@lo(", Kind::low_half}, {"32@hi(", Kind::high_half}}) {
    if (!remove_prefix(text, prefix)) continue;
    while (remove_prefix(text, "(")) {
    }
    return Operand{.kind = kind, .name = text.substr(0, text.find(')'))};
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

Operand parse_operand(std::string_view text) {
  if (std::optional<Operand> number = parse_number(text)) return *number;
  if (std::optional<Operand> symbol = parse_symbol(text)) return *symbol;
  std::string_view rest = text;
  Operand operand;
  operand.negated = remove_prefix(rest, "-");
  operand.inverted = remove_prefix(rest, "~") || remove_prefix(rest, "!");
  operand.absolute = remove_prefix(rest, "|");
  parse_core(rest, operand);
  // The bar closes either before the suffixes or after them.
  if (operand.absolute && !remove_prefix(rest, "|") && rest.ends_with('|')) rest.remove_suffix(1);
  if (!rest.empty() && !remove_prefix(rest, ".")) refuse_operand(text);
  operand.suffixes = split(rest, '.');
  operand.reuse = operand.take("reuse");
  return operand;
}

std::vector<Operand> parse_operands(std::string_view text) {
  std::vector<Operand> operands;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t place = 0; place <= text.size(); ++place) {
    const char letter = place < text.size() ? text[place] : ',';
    depth += letter == '(' || letter == '{' ? 1 : letter == ')' || letter == '}' ? -1 : 0;
    // A constant may have a space between its bank and its place.
    const bool separates =
        letter == ',' || (letter == ' ' && (place == 0 || !text.substr(place - 1).starts_with("] [")));
    if (depth != 0 || !separates) continue;
    if (place > start) operands.push_back(parse_operand(text.substr(start, place - start)));
    start = place + 1;
  }
  if (depth != 0) refuse_operand(text);
  return operands;
}

}  // namespace warpsim::sass
