#include "traces/exec/simt/domain.h"

#include <algorithm>

#include "traces/exec/simt/cluster.h"
#include "traces/ptx/spares.h"

namespace warpsim::exec {

Domain::Domain(Execution& launch) : execution(launch) {}
Domain::~Domain() = default;

Cluster& Domain::cluster(std::uint64_t index) {
  if (execution.shape().cluster.count() > 1) {
    const auto known =
        std::find_if(clusters_.rbegin(), clusters_.rend(), [&](const auto& open) { return open->index() == index; });
    if (known != clusters_.rend()) return **known;
  }
  clusters_.push_back(ptx::Spares<Cluster>::take());
  clusters_.back()->reset(*this, index);
  return *clusters_.back();
}

void Domain::retire(const Cluster& cluster) {
  const auto found = std::ranges::find(clusters_, &cluster, &std::unique_ptr<Cluster>::get);
  // One that was abandoned midway holds state that a start does not clear.
  if (cluster.finished()) ptx::Spares<Cluster>::give_back(std::move(*found));
  clusters_.erase(found);
}

Reach Domain::find_reach(Address address) const {
  constexpr std::uint64_t kRadius = std::uint64_t{1} << 29;
  const Allocation* allocation = execution.memory.find(address);
  if (allocation == nullptr || !execution.may_reach(address)) return {};
  if (allocation->mapped) execution.uses_host_memory = true;
  const std::uint64_t offset = address - allocation->base;
  const std::uint64_t skipped = offset < 2 * kRadius ? 0 : (offset / kRadius - 1) * kRadius;
  return {allocation->host + skipped, allocation->base + skipped,
          static_cast<std::uint32_t>(std::min(allocation->bytes - skipped, 3 * kRadius))};
}

void Domain::forget_freed_memory() {
  if (generation_ == execution.memory.generation()) return;
  generation_ = execution.memory.generation();
  reaches_ = {};
}

void Domain::print(std::string_view text) {
  printed_ += text;
  if (!execution.timed) flush_output();
}

void Domain::warn(std::uint32_t place, std::string text) {
  warned_.insert(place);
  defer([this, place, text = std::move(text)] {
    const TextSink& sink = execution.launch.options.warn;
    if (execution.warned_places.insert(place).second && sink) sink(text);
  });
}

void Domain::defer(std::function<void()> action) {
  if (execution.timed) {
    deferred_.push_back(std::move(action));
  } else {
    action();
  }
}

void Domain::end_window() {
  log.clear();
  flush_output();
  for (const auto& action : std::exchange(deferred_, {})) action();
}

void Domain::flush_output() {
  if (printed_.empty()) return;
  const std::scoped_lock lock(execution.output_mutex);
  if (const TextSink& sink = execution.launch.options.print) sink(printed_);
  printed_.clear();
}

}  // namespace warpsim::exec
