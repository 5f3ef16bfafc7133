// Why a warp did not issue, and what each instruction of a kernel cost.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/counters.h"

namespace warpsim {

enum class Stall : std::uint8_t {
  dependency,        // a fixed-latency result
  short_scoreboard,  // shared memory, special functions, shuffles, constants
  long_scoreboard,   // global, local and texture memory
  not_selected,
  math_pipe,
  shared_queue,
  global_queue,
  register_bank,
  branch,
  instruction_fetch,
  barrier,
  fence,
  async_wait,
  sleep,
  drain,
};
inline constexpr unsigned kStallCount = static_cast<unsigned>(Stall::drain) + 1;

// Named "stall.<reason>", in warp cycles.
const Counter& counter_of(Stall reason);

// Totals for one Site over a launch. A stall is charged to the instruction that waited.
struct alignas(64) SiteStats {
  std::uint64_t issued = 0;
  std::uint64_t lanes = 0;  // active lanes, summed over issues
  std::array<std::uint64_t, kStallCount> stall_cycles{};
  std::uint64_t requests = 0;  // memory instructions with at least one active lane
  std::uint64_t sectors = 0;   // global and local
  std::uint64_t ideal_sectors = 0;
  std::uint64_t bank_conflicts = 0;  // shared-memory wavefronts beyond the fewest that the bytes need

  SiteStats& operator+=(const SiteStats& other);
  bool operator==(const SiteStats&) const = default;
};

}  // namespace warpsim
