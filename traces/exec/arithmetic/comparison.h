// The comparison operators of PTX, as the outcomes for which each holds.
#pragma once

#include <cstdint>

#include "traces/exec/decoder.h"

namespace warpsim::exec {

enum Outcome : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// The Outcomes of .eq, .ltu, .hs, .num and the rest.
std::uint32_t take_comparison(Decoder& decoder);

template <typename T>
constexpr std::uint32_t outcome_of(T a, T b) {
  const std::uint32_t ordered = (a < b ? kLess : 0) | (a == b ? kEqual : 0) | (a > b ? kGreater : 0);
  return ordered == 0 ? std::uint32_t{kUnordered} : ordered;
}

}  // namespace warpsim::exec
