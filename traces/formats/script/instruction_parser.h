// Reads one instruction of a hand-written trace.
#pragma once

#include "traces/formats/script/expression_parser.h"
#include "traces/formats/script/kernel.h"
#include "traces/formats/script/registers.h"

namespace warpsim::formats {

struct ParsedInstruction {
  ListedOp listed;  // its registers are provisional
  std::vector<RecordRecipe> records;
  Expression guard;  // from @0xffff or @(lane < 16); empty if all active lanes run it
  bool guard_is_mask = false;
};

ParsedInstruction parse_instruction(Cursor& cursor, ExpressionParser& expressions, RegisterNames& registers);

// Whether the next token ends a statement.
bool at_statement_end(Cursor& cursor);

}  // namespace warpsim::formats
