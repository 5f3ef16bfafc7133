// Copies, comparisons, shuffles and votes over whole rows, in the host's best vector instructions.
#pragma once

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

// Slot 0 = slot 1 + `offset`, between narrow and wide rows. When it widens, the top `mode` bits of the source are
// first replaced by zeros or by its sign.
Handler move_handler(Width to, Width from, bool is_signed);

// Predicate 0 = slot 1 in that relation to slot 2, inverted in the lanes of `offset`. `type` has 32 or 64 bits, and
// only floating-point types have `at_most`.
enum class Relation : std::uint8_t { less, equal, at_most };
Handler comparison_handler(ptx::Type type, Relation relation);

enum class ShuffleMode : std::uint8_t { up, down, butterfly, index };
Handler shuffle_handler(ShuffleMode mode);

enum class Vote : std::uint8_t { all, any, uniform, ballot };
Handler vote_handler(Vote kind);

}  // namespace warpsim::exec
