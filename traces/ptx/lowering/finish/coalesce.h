// Decides which values share a register and which lie side by side, and adds moves where they cannot.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// A group is a run of consecutive registers.
struct Home {
  std::uint32_t group = 0, word = 0;

  bool operator==(const Home&) const = default;
};

struct Homes {
  std::vector<Home> of_value;
  std::vector<unsigned> group_words;
};

constexpr unsigned alignment_of_group(unsigned words) { return words > 2 ? 4 : words; }

Homes coalesce(Body& body);

}  // namespace warpsim::ptx::lowering
