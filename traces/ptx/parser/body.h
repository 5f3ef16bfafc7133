// A function's body: nested blocks of declarations, labels and instructions.
#pragma once

#include "traces/ptx/parser/lexer.h"
#include "traces/ptx/parser/scopes.h"

namespace warpsim::ptx {

// Reads from the opening brace through the closing one. Parameters and results of `function` that are in the generic
// space were declared as registers: they become .param variables, with moves to and from them. Global and constant
// variables of the body are added to `module_variables`.
void parse_body(Lexer& lexer, const NameSet& module_names, Function& function, std::vector<Variable>& module_variables);

}  // namespace warpsim::ptx
