// Names what limits a launch: the resource, or the kind of wait, whose doubling would save the most time.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "models/core/port.h"
#include "models/memory/parameters.h"
#include "sim/engine/advice.h"
#include "sim/engine/blame.h"
#include "sim/engine/metrics.h"

namespace warpsim {
namespace {

// Block starts overlap everything else, so they limit a launch only when they go on nearly all the time.
constexpr double kDispatchSaturated = 0.8;
// Below this, the work matters more to whoever reads the verdict, even where no one resource would save as much.
constexpr double kLeastFixedShare = 1.0 / 3;

// Stalls that have the same remedy.
enum class WaitKind : std::uint8_t { instructions, memory, short_scoreboard, barriers, fetch, sleep, other_launches };
constexpr std::size_t kWaitKinds = static_cast<std::size_t>(WaitKind::other_launches) + 1;

WaitKind wait_behind(Stall reason) {
  switch (reason) {
    case Stall::long_scoreboard:
    case Stall::async_wait:
    case Stall::global_queue:
    case Stall::drain:
    case Stall::fence:
      return WaitKind::memory;
    case Stall::short_scoreboard:
    case Stall::shared_queue:
      return WaitKind::short_scoreboard;
    case Stall::barrier:
      return WaitKind::barriers;
    case Stall::instruction_fetch:
      return WaitKind::fetch;
    case Stall::sleep:
      return WaitKind::sleep;
    default:
      return WaitKind::instructions;
  }
}

struct WorstWait {
  WaitKind kind;
  double cycles;
};

WorstWait worst_wait(const Blame& blame) {
  std::array<double, kWaitKinds> cycles{};
  for (unsigned reason = 0; reason < kStallCount; ++reason) {
    cycles[static_cast<std::size_t>(wait_behind(static_cast<Stall>(reason)))] += blame.stalls[reason];
  }
  cycles[static_cast<std::size_t>(WaitKind::other_launches)] = blame.other_launches;
  const auto* const worst = std::ranges::max_element(cycles);
  return {static_cast<WaitKind>(worst - cycles.data()), *worst};
}

// A few hot addresses keep one atomic unit busy, which no average over the slices shows. The signs are that atomics
// queued about as long as warps waited, and that they had enough work to fill that time.
bool atomics_contend(const Counters& counters, double waiting_cycles) {
  const auto stalled = [&](Stall reason) { return counters[counter_of(reason)]; };
  const std::uint64_t longest =
      std::max({stalled(Stall::long_scoreboard), stalled(Stall::global_queue), stalled(Stall::drain)});
  const double work = static_cast<double>(counters.named("l2.atomic_busy")) / kTicksPerCycle;
  return 2 * counters.named("l2.atomic_wait_cycles") > longest && 2 * work > waiting_cycles;
}

// Reads queue at DRAM for longer than an unloaded one takes in all, and that is most of what misses of L1 wait.
bool dram_is_congested(const Counters& counters, const Config& config) {
  const std::uint64_t queued = counters.named("dram.read_queue_cycles");
  return queued > counters.named("dram.reads") * config[kDramLatency] &&
         2 * queued > counters.named("l1.miss_latency.cycles");
}

// In these two, the sentence fits "Limited by ...".
Bottleneck by_memory_wait(const Counters& counters, const Config& config, const Blame& blame, double cycles) {
  if (atomics_contend(counters, cycles)) {
    return {"atomics", "atomics that contend for a few addresses; combine updates within a warp or block first"};
  }
  const auto mostly = [&](Stall reason) { return 2 * blame.of(reason) > cycles; };
  const auto latency = [](const char* sentence) { return Bottleneck{"memory_latency", sentence}; };
  if (mostly(Stall::fence)) return latency("memory fences; use fewer, or ones with the scope of a block");
  if (mostly(Stall::async_wait)) {
    return latency("waits for asynchronous copies or warpgroup multiplies; keep more of them in flight");
  }
  const bool local = mostly(Stall::drain)
                         ? counters.named("l1.local_store_sectors") > counters.named("l1.global_store_sectors")
                         : waits_for_local_memory(counters, config);
  if (local) return {"local_memory", fmt::format("the latency of local memory; {}", kLocalMemoryAdvice)};
  if (mostly(Stall::drain)) {
    if (counters.named("l2.write_sectors") + counters.named("l2.atomic_sectors") == 0)
      return latency("loads or prefetches that finish long after their warps; make fewer");
    return latency("stores that finish long after their warps; make fewer, or spread them over more addresses");
  }
  if (dram_is_congested(counters, config)) {
    return {"dram_bandwidth",
            "DRAM, where reads queue for busy banks or channels; spread accesses more evenly, or move fewer bytes"};
  }
  const std::uint64_t loads = counters.named("l1.global_load_requests");
  if (loads > 0 && 2 * counters.named("tlb.l2_misses") > loads) {
    return latency("memory latency, with TLB misses on most loads; touch fewer pages, or hide it with more warps");
  }
  return latency("memory latency; more warps or more independent loads would hide it");
}

Bottleneck by_wait(const LaunchResult& result, const Config& config, const Blame& blame, const WorstWait& wait) {
  constexpr std::string_view kHide = "more warps or more independent work would hide it";
  switch (wait.kind) {
    case WaitKind::memory:
      return by_memory_wait(result.counters, config, blame, wait.cycles);
    case WaitKind::short_scoreboard:
      return {"shared_latency", fmt::format("the latency of {}; {}", short_wait_of(result), kHide)};
    case WaitKind::barriers:
      return {"barriers", "barriers; use fewer, balance the warps of a block, or fit more blocks on an SM"};
    case WaitKind::fetch:
      return {"instruction_fetch", "instruction cache misses; smaller code would help"};
    case WaitKind::sleep:
      return {"sleep", "its own sleeping"};
    case WaitKind::other_launches:
      return {"other_launches", "other launches, which held the SMs that its blocks waited for"};
    case WaitKind::instructions:
      break;
  }
  const std::string idle = idle_lanes_advice(result.counters);
  return {"instruction_latency", fmt::format("the latency of dependent instructions and branches; {}{}{}", kHide,
                                             idle.empty() ? "" : "; ", idle)};
}

// It starts with the figure of the resource's utilization gauge, and then says why that is enough to be the limit.
std::string how_busy(double of_launch, double while_working, bool on_some_sms) {
  constexpr double kWorthTelling = 0.05;
  const std::string text = fmt::format("busy {:.0f}% of the time", 100 * std::min(of_launch, 1.0));
  if (while_working - of_launch < kWorthTelling) return text;
  return fmt::format("{} ({:.0f}% without {}the launch's fixed cost)", text, 100 * while_working,
                     on_some_sms ? "idle SMs and " : "");
}

Bottleneck by_resource(const LaunchResult& result, const Resource& resource, const std::string& busy) {
  const Advice advice = advice_on(resource, result);
  if (advice.local_memory) {
    return {"local_memory",
            fmt::format("local memory, which keeps {} {}; {}", resource.description, busy, advice.text)};
  }
  return {std::string(resource.name()), fmt::format("{}, {}; {}", resource.description, busy, advice.text)};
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

  const Blame blame = blame_for(result, config);
  const WorstWait wait = worst_wait(blame);
  const auto worst = std::ranges::max_element(blame.resources);
  const Resource& resource = resources()[static_cast<std::size_t>(worst - blame.resources.begin())];
  const unsigned sms = sms_used(result, config);
  const double busy = std::min(busy_where_used(resource, result.counters, config, sms) / working, 1.0);
  const auto blocks = static_cast<double>(result.shape.grid.count());
  const double dispatching = blocks * std::get<double>(config.get("launch.block_cycles")) / working;
  if (dispatching > std::max(busy, kDispatchSaturated)) {
    return {"block_dispatch", "Limited by the rate at which blocks start; use fewer, larger blocks."};
  }
  if (fixed > std::max({kLeastFixedShare * cycles, *worst, wait.cycles})) return by_launch();

  const bool some_sms_idle = sms < config[kSmCount];
  const double of_launch = resource.busy_cycles(result.counters, config) / cycles;
  const Bottleneck cause =
      wait.cycles > *worst ? by_wait(result, config, blame, wait)
                           : by_resource(result, resource, how_busy(of_launch, busy, resource.in_sm && some_sms_idle));
  const std::string few_sms = some_sms_idle ? fmt::format(" It uses {} of {} SMs.", sms, config[kSmCount]) : "";
  return {cause.resource, fmt::format("Limited by {}.{}", cause.sentence, few_sms)};
}

}  // namespace warpsim
