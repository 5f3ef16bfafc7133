// Puts one window's requests in the order they were sent.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim {

// No window is longer than this, which bounds the tables that are indexed by a cycle within one.
inline constexpr Cycle kLongestWindow = 255;

// A stable counting sort. `each(visit)` must call visit(item, cycle) for every item, the same way both times.
template <typename Item, typename Each>
void sort_by_time(Cycle window_start, const Each& each, std::vector<Item>& sorted) {
  constexpr Cycle kGrain = 4;  // cycles that count as simultaneous
  std::array<std::uint32_t, divide_up(kLongestWindow, kGrain) + 1> starts{};
  each([&](const Item&, Cycle cycle) { ++starts[(cycle - window_start) / kGrain + 1]; });
  for (std::size_t bin = 1; bin < starts.size(); ++bin) starts[bin] += starts[bin - 1];
  sorted.resize(starts.back());
  each([&](const Item& item, Cycle cycle) { sorted[starts[(cycle - window_start) / kGrain]++] = item; });
}

}  // namespace warpsim
