// One instruction, from its guard to its semicolon.
#pragma once

#include "traces/ptx/parser/lexer.h"
#include "traces/ptx/parser/scopes.h"

namespace warpsim::ptx {

// `first` is its first token, already taken. The last operand of a branch is a label that has only its `name`.
Instruction parse_instruction(const Token& first, Lexer& lexer, Scopes& scopes);

}  // namespace warpsim::ptx
