// printf in a kernel.
#pragma once

#include <string>

#include "traces/exec/warp.h"

namespace warpsim::exec {

inline constexpr int kLongestString = 1 << 20;

struct Printed {
  std::string text;
  unsigned arguments = 0;
};

// All addresses are generic. The arguments lie one after another, each aligned to its size.
Printed format_for_lane(Warp& warp, unsigned lane, Address format, Address arguments);
std::string read_string(Warp& warp, unsigned lane, Address address, std::size_t most = kLongestString);

}  // namespace warpsim::exec
