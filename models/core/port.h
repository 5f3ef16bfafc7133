// A resource that serves one thing at a time, in order, at a rate that need not be whole cycles.
#pragma once

#include <cmath>
#include <cstdint>

#include "models/core/arithmetic.h"
#include "traces/stream/basics.h"

namespace warpsim {

// A length of time in 1/1024 of an SM cycle. Whole numbers keep sums independent of their order.
using Ticks = std::uint64_t;
inline constexpr Ticks kTicksPerCycle = 1024;

inline Ticks to_ticks(double cycles) { return static_cast<Ticks>(std::llround(cycles * kTicksPerCycle)); }
inline Cycle to_cycles(double cycles) { return static_cast<Cycle>(std::llround(most(cycles, 0.0))); }

class Port {
 public:
  // Returns the cycle at which service starts. Calls must come in order of `now`.
  Cycle reserve(Cycle now, Ticks length) {
    const Ticks start = most(free_, now * kTicksPerCycle);
    free_ = start + length;
    return start / kTicksPerCycle;
  }
  [[nodiscard]] Cycle free_at() const { return free_ / kTicksPerCycle; }

 private:
  Ticks free_ = 0;
};

}  // namespace warpsim
