// Names what limits a launch: the resource, or the kind of wait, whose doubling would save the most time.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/memory/parameters.h"
#include "sim/engine/metrics.h"
#include "sim/engine/utilization.h"

namespace warpsim {
namespace {

// Block starts overlap everything else, so they limit a launch only when they go on nearly all the time.
constexpr double kDispatchSaturated = 0.8;
// Below this, the work matters more to whoever reads the verdict, even where no one resource would save as much.
constexpr double kLeastFixedShare = 1.0 / 3;

struct Wait {
  std::string_view resource, sentence;
  double share = 0;  // of all waiting that no busy pipe explains
};

Wait wait_behind(Stall reason) {
  switch (reason) {
    case Stall::long_scoreboard:
    case Stall::async_wait:
    case Stall::global_queue:
    case Stall::drain:
    case Stall::fence:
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

Wait longest_wait(const Counters& counters) {
  std::map<std::string_view, double> cycles;
  double all = 1;
  Wait longest = wait_behind(Stall::dependency);
  for (unsigned reason = 0; reason < kStallCount; ++reason) {
    const auto stall = static_cast<Stall>(reason);
    if (stall == Stall::not_selected || stall == Stall::math_pipe) continue;
    // Warps at a barrier wait for whatever holds up the others, so that is the cause unless barriers far outweigh it.
    const double waited = static_cast<double>(counters[counter_of(stall)]) / (stall == Stall::barrier ? 3 : 1);
    const Wait wait = wait_behind(stall);
    all += waited;
    cycles[wait.resource] += waited;
    if (cycles[wait.resource] > cycles[longest.resource]) longest = wait;
  }
  const double waited = cycles[longest.resource];
  // A few hot addresses keep one atomic unit busy, which no average over the slices shows.
  if (longest.resource == "memory_latency" &&
      2 * static_cast<double>(counters.named("l2.atomic_wait_cycles")) > waited) {
    longest = {"atomics", "atomics that contend for a few addresses; combine updates within a warp or block first"};
  }
  longest.share = waited / all;
  return longest;
}

// It starts with the figure of the resource's utilization gauge, and then says why that is enough to be the limit.
std::string how_busy(double of_launch, double while_working, bool on_some_sms) {
  constexpr double kWorthTelling = 0.05;
  const std::string text = fmt::format("busy {:.0f}% of the time", 100 * std::min(of_launch, 1.0));
  if (while_working - of_launch < kWorthTelling) return text;
  return fmt::format("{} ({:.0f}% without {}the launch's fixed cost)", text, 100 * while_working,
                     on_some_sms ? "idle SMs and " : "");
}

}  // namespace

Bottleneck bottleneck_of(const LaunchResult& result, const Config& config) {
  const auto cycles = static_cast<double>(std::max<Cycle>(result.cycles, 1));
  const auto fixed = static_cast<double>(result.fixed_cycles);
  const double working = std::max(cycles - fixed, 1.0);

  // An SM's own resources can be saturated while other SMs have nothing to do.
  const auto blocks = static_cast<double>(result.shape.grid.count());
  const double sm_share = std::min(blocks / config[kSmCount], 1.0);
  const auto busy_share = [&](const Resource& resource) {
    return std::min(resource.busy_cycles(result.counters, config) / working / (resource.in_sm ? sm_share : 1), 1.0);
  };
  const Resource& busiest = *std::ranges::max_element(resources(), {}, busy_share);
  const double busy = busy_share(busiest);
  const double dispatching = blocks * std::get<double>(config.get("launch.block_cycles")) / working;
  const Wait wait = longest_wait(result.counters);

  // Estimates of the working time that each remedy would halve. The less busy a resource is, the more of its work
  // already hides behind waits; and while it idles, warps wait in the proportions of their stalls.
  const double by_resource = busy * busy, by_wait = (1 - busy) * wait.share;
  const bool by_dispatch = dispatching > std::max(busy, kDispatchSaturated);
  if (fixed > kLeastFixedShare * cycles && fixed > working * (by_dispatch ? 1 : std::max(by_resource, by_wait))) {
    return {"launch", fmt::format("Limited by the fixed cost of a launch, {:.0f}% of its time; give it more work.",
                                  100 * fixed / cycles)};
  }
  if (by_dispatch) return {"block_dispatch", "Limited by the rate at which blocks start; use fewer, larger blocks."};
  const std::string few_blocks =
      sm_share < 1 ? fmt::format(" It uses {} of {} SMs.", result.shape.grid.count(), config[kSmCount]) : "";
  if (by_wait > by_resource) {
    return {std::string(wait.resource), fmt::format("Limited by {}.{}", wait.sentence, few_blocks)};
  }
  const double of_launch = busiest.busy_cycles(result.counters, config) / cycles;
  return {std::string(busiest.name()),
          fmt::format("Limited by {}, {}; {}.{}", busiest.description,
                      how_busy(of_launch, busy, busiest.in_sm && sm_share < 1), busiest.advice, few_blocks)};
}

}  // namespace warpsim
