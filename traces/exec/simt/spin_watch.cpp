#include "traces/exec/simt/spin_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

template <typename Visit>
void for_each_warp(std::span<Domain* const> domains, Visit&& visit) {
  for (const Domain* domain : domains) {
    for (const auto& cluster : domain->clusters()) cluster->for_each_warp(visit);
  }
}

bool waits_for_others(const WarpRunner& warp) { return warp.status >= Status::barrier; }

// Warps that say the same thing are reported together.
struct Waiters {
  const WarpRunner* first = nullptr;
  std::uint64_t count = 0;

  [[nodiscard]] std::pair<std::uint64_t, unsigned> order() const { return order_of(*first); }
  static std::pair<std::uint64_t, unsigned> order_of(const WarpRunner& warp) {
    return {warp.block->cluster().index(), warp.block->rank() * kWarpSize + warp.index};
  }
};

}  // namespace

bool SpinWatch::is_endless(std::span<Domain* const> domains) {
  if (execution_.changed.exchange(false)) execution_.watching = false;
  bool idle = true;
  bool any_repeats = false;
  for_each_warp(domains, [&](const WarpRunner& warp) {
    const bool finished = warp.status == Status::finished;
    const bool repeats = warp.repetition.repeating() && !finished;
    any_repeats = any_repeats || repeats;
    // The timing model may still be working through a finished warp's stream, and then start another block.
    const bool at_rest = waits_for_others(warp) && (finished ? warp.drained : warp.buffer.visits.empty());
    idle = idle && (repeats || (at_rest && !(execution_.watching && warp.ran && !finished)));
  });
  if (execution_.watching && idle && any_repeats) return true;
  stalled_ = false;
  // A warp that moved on once and then came to rest would keep the watch waiting for ever, so it starts anew.
  if (execution_.watching && ++looks_ >= patience_) {
    execution_.watching = false;
    patience_ *= 2;
  } else if (!execution_.watching && idle && any_repeats) {
    execution_.watching = true;
    looks_ = 0;
    for_each_warp(domains, [](WarpRunner& warp) {
      warp.repetition = {};
      warp.ran = false;
    });
  }
  return false;
}

bool SpinWatch::may_be_released() {
  const auto& ask = execution_.launch.options.may_be_released;
  return ask && ask({execution_.uses_host_memory, !std::exchange(stalled_, true)});
}

void report_deadlock(std::span<Domain* const> domains) {
  constexpr std::size_t kMostLines = 12;
  std::map<std::string, Waiters> by_text;
  bool spins = false;
  for_each_warp(domains, [&](const WarpRunner& warp) {
    if (warp.status == Status::finished) return;
    spins = spins || warp.repetition.repeating();
    Waiters& waiters = by_text[warp.describe_wait()];
    if (waiters.count++ == 0 || Waiters::order_of(warp) < waiters.order()) waiters.first = &warp;
  });
  std::vector<std::pair<std::string, Waiters>> lines(by_text.begin(), by_text.end());
  std::ranges::sort(lines, {}, [](const auto& line) { return line.second.order(); });
  std::string message = fmt::format("deadlock in kernel {}: {}", domains.front()->execution.kernel_name(),
                                    spins ? "an endless spin, in which nothing changes" : "every warp waits");
  for (const auto& [text, waiters] : std::span(lines).first(std::min(lines.size(), kMostLines))) {
    const std::string others = waiters.count > 1 ? fmt::format(" (and {} more)", waiters.count - 1) : "";
    message += fmt::format("\n  block {}, warp {}{}: {}", to_string(waiters.first->block->id()), waiters.first->index,
                           others, text);
  }
  if (lines.size() > kMostLines) message += fmt::format("\n  and {} more kinds of wait", lines.size() - kMostLines);
  throw KernelFault(FaultKind::deadlock, message);
}

}  // namespace warpsim::exec
