// Declarations of variables, parameters and registers.
#pragma once

#include <optional>

#include "traces/ptx/module.h"
#include "traces/ptx/parser/lexer.h"

namespace warpsim::ptx {

// What comes before the names: ".extern .shared .align 16 .b8".
struct Specifiers {
  StateSpace space = StateSpace::generic;  // for registers
  bool is_register = false;
  bool is_extern = false;
  bool is_managed = false;
  bool points_to_constants = false;  // .ptr .const
  Type type = Type::none;
  unsigned vector_length = 1;
  std::uint32_t alignment = 0;  // 0 for the natural one
};

bool starts_declaration(const Token& token);
Specifiers parse_specifiers(Lexer& lexer);
// One name with its dimensions and initial value.
Variable parse_variable(Lexer& lexer, const Specifiers& specifiers);
// The same, or name<count>.
std::vector<Variable> parse_variables(Lexer& lexer, const Specifiers& specifiers);
// After a name, "<2>" makes it stand for name0 and name1.
std::vector<std::string> parse_family(Lexer& lexer, std::string_view name);

}  // namespace warpsim::ptx
