// Names what limits a launch: the resource, or the kind of wait, whose doubling would save the most time.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "models/memory/parameters.h"
#include "sim/engine/metrics.h"
#include "sim/engine/utilization.h"

namespace warpsim {
namespace {

// Block starts overlap everything else, so they limit a launch only when they go on nearly all the time.
constexpr double kDispatchSaturated = 0.8;
// Below this, the work matters more to whoever reads the verdict, even where no one resource would save as much.
constexpr double kLeastFixedShare = 1.0 / 3;
// Beyond the SM, some work is writes that no warp waits for, so in a near tie the SM's resource is the limit.
constexpr double kBufferedWeight = 0.9;

struct Wait {
  std::string_view resource, sentence;

  bool operator<(const Wait& other) const { return resource < other.resource; }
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

// Estimates, interval by interval, the cycles that each remedy would halve. The less busy a resource is, the more of
// its work already hides behind waits; and while the busiest idles, warps wait in the proportions of their stalls.
class Blame {
 public:
  // `sm_share` is of the SMs that have work: their resources can be saturated while the others have nothing to do.
  Blame(const Config& config, double sm_share) : config_(config), sm_share_(sm_share), accounts_(resources().size()) {}

  // `counters` are the launch's at the interval's end.
  void add_interval(double length, const Counters& counters) {
    if (length <= 0) return;
    double busiest = 0;
    for (std::size_t index = 0; index < accounts_.size(); ++index) {
      // Work is counted when it is booked, so what does not fit this interval is done in the next.
      Account& account = accounts_[index];
      const double busy = std::clamp((busy_cycles(resources()[index], counters) - account.done) / length, 0.0, 1.0);
      account.done += length * busy;
      account.blamed += length * busy * busy * (resources()[index].in_sm ? 1 : kBufferedWeight);
      busiest = std::max(busiest, busy);
    }
    share_among_waits(length * (1 - busiest), counters);
  }

  [[nodiscard]] double busy_cycles(const Resource& resource, const Counters& counters) const {
    return resource.busy_cycles(counters, config_) / (resource.in_sm ? sm_share_ : 1);
  }

  [[nodiscard]] std::pair<const Resource&, double> worst_resource() const {
    const auto worst = std::ranges::max_element(accounts_, {}, &Account::blamed);
    return {resources()[static_cast<std::size_t>(worst - accounts_.begin())], worst->blamed};
  }

  [[nodiscard]] std::pair<Wait, double> worst_wait() const {
    const auto worst = std::ranges::max_element(waits_, {}, [](const auto& entry) { return entry.second; });
    return {worst->first, worst->second};
  }

 private:
  struct Account {
    double done = 0, blamed = 0;
  };

  void share_among_waits(double cycles, const Counters& counters) {
    std::array<double, kStallCount> weights{};
    for (unsigned reason = 0; reason < kStallCount; ++reason) {
      const auto stall = static_cast<Stall>(reason);
      if (stall == Stall::not_selected || stall == Stall::math_pipe) continue;
      const auto so_far = static_cast<double>(counters[counter_of(stall)]);
      // Warps at a barrier wait for whatever holds up the others, so that is the cause unless barriers far outweigh it.
      weights[reason] =
          std::max(so_far - std::exchange(stalled_[reason], so_far), 0.0) / (stall == Stall::barrier ? 3 : 1);
    }
    // A stall is counted once, however many intervals it lasts.
    if (std::reduce(weights.begin(), weights.end()) > 0) weights_ = weights;
    const double all = std::max(std::reduce(weights_.begin(), weights_.end()), 1.0);
    for (unsigned reason = 0; reason < kStallCount; ++reason) {
      waits_[wait_behind(static_cast<Stall>(reason))] += cycles * weights_[reason] / all;
    }
  }

  const Config& config_;
  double sm_share_;
  std::vector<Account> accounts_;  // beside resources()
  std::map<Wait, double> waits_{{wait_behind(Stall::dependency), 0}};
  std::array<double, kStallCount> stalled_{}, weights_{};
};

Blame blame_for(const LaunchResult& result, const Config& config, double sm_share) {
  Blame blame(config, sm_share);
  const auto start = static_cast<double>(std::get<std::int64_t>(config.get("launch.start_cycles")));
  const auto working = static_cast<double>(result.cycles) - static_cast<double>(result.fixed_cycles);
  double covered = 0;
  for (const CounterSample& sample : result.samples) {
    const double until = static_cast<double>(sample.cycle) - start;
    if (until > covered && until < working) blame.add_interval(until - std::exchange(covered, until), sample.counters);
  }
  blame.add_interval(working - covered, result.counters);
  return blame;
}

// A few hot addresses keep one atomic unit busy, which no average over the slices shows.
Wait refined(const Wait& wait, const Counters& counters) {
  const auto stalled = [&](Stall reason) { return counters[counter_of(reason)]; };
  const bool contended =
      2 * counters.named("l2.atomic_wait_cycles") >
      std::max({stalled(Stall::long_scoreboard), stalled(Stall::global_queue), stalled(Stall::drain)});
  if (wait.resource != "memory_latency" || !contended) return wait;
  return {"atomics", "atomics that contend for a few addresses; combine updates within a warp or block first"};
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
  const auto by_launch = [&] {
    return Bottleneck{"launch",
                      fmt::format("Limited by the fixed cost of a launch, {:.0f}% of its time; give it more work.",
                                  100 * fixed / cycles)};
  };
  if (fixed > working) return by_launch();

  const auto blocks = static_cast<double>(result.shape.grid.count());
  const double sm_share = std::min(blocks / config[kSmCount], 1.0);
  const Blame blame = blame_for(result, config, sm_share);
  const auto [resource, by_resource] = blame.worst_resource();
  const auto [wait, by_wait] = blame.worst_wait();
  const double busy = std::min(blame.busy_cycles(resource, result.counters) / working, 1.0);
  const double dispatching = blocks * std::get<double>(config.get("launch.block_cycles")) / working;
  if (dispatching > std::max(busy, kDispatchSaturated)) {
    return {"block_dispatch", "Limited by the rate at which blocks start; use fewer, larger blocks."};
  }
  if (fixed > std::max({kLeastFixedShare * cycles, by_resource, by_wait})) return by_launch();

  const std::string few_blocks =
      sm_share < 1 ? fmt::format(" It uses {} of {} SMs.", result.shape.grid.count(), config[kSmCount]) : "";
  if (by_wait > by_resource) {
    const Wait cause = refined(wait, result.counters);
    return {std::string(cause.resource), fmt::format("Limited by {}.{}", cause.sentence, few_blocks)};
  }
  const double of_launch = resource.busy_cycles(result.counters, config) / cycles;
  return {std::string(resource.name()),
          fmt::format("Limited by {}, {}; {}.{}", resource.description,
                      how_busy(of_launch, busy, resource.in_sm && sm_share < 1), resource.advice, few_blocks)};
}

}  // namespace warpsim
