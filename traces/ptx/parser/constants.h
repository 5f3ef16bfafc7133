// Literals and constant expressions.
#pragma once

#include "traces/ptx/module.h"
#include "traces/ptx/parser/lexer.h"

namespace warpsim::ptx {

// An operand of kind integer, real32 or real64.
Operand parse_constant(Lexer& lexer);
std::int64_t parse_integer(Lexer& lexer);
// One literal, from 0 to `largest`.
std::uint64_t parse_count(Lexer& lexer, std::uint64_t largest = 0xffffffff);
// What may follow a name: "+4", "+-4", "-4" or nothing.
std::int64_t parse_offset(Lexer& lexer);

}  // namespace warpsim::ptx
