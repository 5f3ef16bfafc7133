// Names what limits a launch.
#include <fmt/format.h>

#include <algorithm>

#include "models/memory/parameters.h"
#include "sim/engine/metrics.h"
#include "sim/engine/utilization.h"

namespace warpsim {
namespace {

// Queues grow long well before a resource is busy in every cycle.
constexpr double kSaturated = 0.6;

struct Wait {
  std::string_view resource, sentence;
};

Wait wait_behind(Stall reason, bool has_atomics) {
  switch (reason) {
    case Stall::long_scoreboard:
    case Stall::async_wait:
    case Stall::global_queue:
    case Stall::drain:
    case Stall::fence:
      if (has_atomics)
        return {"atomics", "atomics that contend for a few addresses; combine updates within a warp or block first"};
      return {"memory_latency", "memory latency; more warps or more independent loads would hide it"};
    case Stall::short_scoreboard:
    case Stall::shared_queue:
      return {"shared_latency",
              "the latency of shared memory and special functions; more warps or more independent work would hide it"};
    case Stall::barrier:
      return {"barriers", "barriers; balance the warps of a block, or fit more blocks on an SM"};
    case Stall::instruction_fetch:
      return {"instruction_fetch", "instruction cache misses; smaller code would help"};
    case Stall::sleep:
      return {"sleep", "its own sleeping"};
    default:
      return {"instruction_latency",
              "the latency of dependent instructions and branches; more warps or more independent work would hide it"};
  }
}

}  // namespace

Bottleneck bottleneck_of(const LaunchResult& result, const Config& config) {
  const Counters& counters = result.counters;
  const auto cycles = static_cast<double>(std::max<Cycle>(result.cycles, 1));
  const double fixed = static_cast<double>(result.fixed_cycles);
  const double working = std::max(cycles - fixed, 1.0);
  if (fixed > working) {
    return {"launch", fmt::format("Limited by the fixed cost of a launch, {:.0f}% of its time; give it more work.",
                                  100 * fixed / cycles)};
  }

  // An SM's own resources can be saturated while other SMs have nothing to do.
  const auto blocks = static_cast<double>(result.shape.grid.count());
  const double sm_share = std::min(blocks / config[kSmCount], 1.0);
  const auto busy = [&](const Resource& resource) {
    return resource.busy_cycles(counters, config) / working / (resource.in_sm ? sm_share : 1);
  };
  const Resource& busiest = *std::ranges::max_element(resources(), {}, busy);
  const double dispatching = blocks * std::get<double>(config.get("launch.block_cycles")) / working;
  if (dispatching > std::max(busy(busiest), kSaturated + 0.2)) {
    return {"block_dispatch", "Limited by the rate at which blocks start; use fewer, larger blocks."};
  }
  const std::string few_blocks =
      sm_share < 1 ? fmt::format(" It uses {} of {} SMs.", result.shape.grid.count(), config[kSmCount]) : "";
  if (busy(busiest) >= kSaturated) {
    return {std::string(busiest.name()),
            fmt::format("Limited by {}, busy {:.0f}% of the time; {}.{}", busiest.description,
                        100 * std::min(busy(busiest), 1.0), busiest.advice, few_blocks)};
  }

  // Warps at a barrier wait for whatever holds up the others, so that is the cause unless barriers far outweigh it.
  const auto weight = [&](unsigned reason) {
    const auto stall = static_cast<Stall>(reason);
    return stall == Stall::not_selected ? 0 : counters[counter_of(stall)] / (stall == Stall::barrier ? 3 : 1);
  };
  unsigned longest = 0;
  for (unsigned reason = 1; reason < kStallCount; ++reason)
    longest = weight(reason) > weight(longest) ? reason : longest;
  // A few hot addresses keep one atomic unit busy, which no average over the slices shows.
  const bool contended = static_cast<double>(counters.named("l2.atomic_wait_cycles")) * 2 >
                         static_cast<double>(counters[counter_of(static_cast<Stall>(longest))]);
  const Wait wait = wait_behind(static_cast<Stall>(longest), contended);
  return {std::string(wait.resource), fmt::format("Limited by {}.{}", wait.sentence, few_blocks)};
}

}  // namespace warpsim
