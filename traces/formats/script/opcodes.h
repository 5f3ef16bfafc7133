// What a PTX opcode means in a hand-written trace, where each instruction is exactly one op.
#pragma once

#include <stdexcept>
#include <string_view>

#include "traces/stream/op.h"
#include "traces/stream/record.h"

namespace warpsim::formats {

enum class Operands : std::uint8_t {
  result_first,  // a result, then sources
  sources,       // no result
  label,         // a branch: its target is ignored
  count,         // one expression: groups left unfinished, or nanoseconds
  barrier,       // optionally an id, then optionally a number of threads
};

struct OpcodeMeaning {
  Op op;
  Operands operands = Operands::result_first;
  unsigned addresses = 0;  // operands in brackets
  Space space = Space::global;
  unsigned bytes = 0;  // per lane; 0 where an operand gives it
  LaneMask address_lanes = kAllLanes;
};

// `opcode` is in lower case, with its modifiers. Throws std::invalid_argument with the cause and the fix.
OpcodeMeaning meaning_of(std::string_view opcode);

}  // namespace warpsim::formats
