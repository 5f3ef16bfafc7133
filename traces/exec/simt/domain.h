// What the blocks that run on one host thread at a time share. A functional run has a single domain.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "traces/exec/memory/write_log.h"
#include "traces/exec/simt/execution.h"

namespace warpsim::exec {

class Cluster;

class Domain {
 public:
  explicit Domain(Execution& launch);
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;
  ~Domain();

  // The cluster of that index, which is made ready for its blocks if it is new.
  Cluster& cluster(std::uint64_t index);
  void retire(const Cluster& cluster);
  [[nodiscard]] const std::vector<std::unique_ptr<Cluster>>& clusters() const { return clusters_; }

  // The part of an allocation around `address`, or an empty reach. Each place remembers where it last went.
  const Reach& global_reach(std::uint32_t place, Address address) {
    Reach& reach = reaches_[place % reaches_.size()];
    if (address - reach.base >= reach.bytes) reach = find_reach(address);
    return reach;
  }
  [[nodiscard]] const Reach& known_reach(std::uint32_t place) const { return reaches_[place % reaches_.size()]; }
  void forget_freed_memory();
  // How far the place's access lies from its last one.
  std::ptrdiff_t step_to(std::uint32_t place, Address address) {
    const auto low = static_cast<std::uint32_t>(address);
    return static_cast<std::int32_t>(low - std::exchange(last_addresses_[place % last_addresses_.size()], low));
  }

  // In a timed run these take effect at the end of the window, so that their order does not depend on host threads.
  void print(std::string_view text);
  void warn(std::uint32_t place, std::string text);  // once for each place in a launch
  void defer(std::function<void()> action);
  [[nodiscard]] bool has_pending_work() const { return log.size() != 0 || !deferred_.empty() || !printed_.empty(); }
  void end_window();
  void flush_output();
  [[nodiscard]] bool has_warned(std::uint32_t place) const { return warned_.contains(place); }

  Execution& execution;
  WriteLog log;  // stays empty in a functional run
  std::uint64_t instructions = 0;

 private:
  [[nodiscard]] Reach find_reach(Address address) const;

  std::array<Reach, 64> reaches_{};
  std::array<std::uint32_t, 64> last_addresses_{};
  std::uint64_t generation_ = 0;
  std::vector<std::unique_ptr<Cluster>> clusters_;
  std::string printed_;
  std::set<std::uint32_t> warned_;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace warpsim::exec
