// Reads the statements of a hand-written kernel.
#pragma once

#include "traces/formats/script/expression_parser.h"
#include "traces/formats/script/kernel.h"

namespace warpsim::formats {

// Reads from `{` to `}`. Fills in the listing and body, and the register count if the shape gives none.
void parse_kernel_body(Cursor& cursor, ExpressionParser& expressions, ScriptKernel& kernel);

// Reads what follows the word `let`.
void parse_definition(Cursor& cursor, ExpressionParser& expressions);

// Skips line ends and semicolons.
void skip_separators(Cursor& cursor);

}  // namespace warpsim::formats
