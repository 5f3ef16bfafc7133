// Functions of up to three inputs, as LOP3 and PLOP3 compute them.
#pragma once

#include <optional>

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

struct Logic {
  std::uint32_t table = 0;
  Words inputs;
};

// The table's function of three words, bit by bit.
std::uint32_t evaluate(std::uint32_t table, std::uint32_t a, std::uint32_t b, std::uint32_t c);

// Without inputs that are inverted, repeated, all zeros, all ones or of no effect.
Logic normalized(const Logic& logic);
// With `inner` in place of the input `index`, if three inputs are enough for that.
std::optional<Logic> composed(const Logic& outer, std::size_t index, const Logic& inner);

}  // namespace warpsim::ptx::lowering
