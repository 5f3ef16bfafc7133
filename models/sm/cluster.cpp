#include "models/sm/cluster.h"

#include <algorithm>
#include <bit>

namespace warpsim {
namespace {

// Older phases of an mbarrier are forgotten, which keeps memory flat; a wait for one of them is long over.
constexpr std::uint64_t kPhasesKept = 64;

std::uint64_t offset_first(std::uint64_t key) { return std::rotl(key, 32); }

}  // namespace

void Cluster::signal(unsigned rank, std::uint64_t key, Cycle cycle) {
  if (rank >= signals_.size()) return;
  const auto [place, added] = signals_[rank].try_emplace(offset_first(key));
  ++place->second.signals;
  place->second.latest = std::max(place->second.latest, cycle);
  if (added && key >> 32 >= kPhasesKept) signals_[rank].erase(offset_first(key) - kPhasesKept);
}

Cycle Cluster::signalled_at(unsigned rank, std::uint64_t key, std::uint32_t count) const {
  const auto& phases = signals_[rank];
  if (const auto found = phases.find(offset_first(key)); found != phases.end()) {
    return found->second.signals >= count ? found->second.latest : kNever;
  }
  const auto later = phases.lower_bound(offset_first(key) + kPhasesKept);
  return later != phases.end() && later->first >> 32 == offset_first(key) >> 32 ? 0 : kNever;
}

std::uint64_t Cluster::arrive(Cycle cycle) {
  const std::uint64_t round = round_;
  ++arrived_;
  release_if_complete(cycle);
  return round;
}

void Cluster::leave(Cycle cycle) {
  --live_warps_;
  if (arrived_ > 0) release_if_complete(cycle);
}

void Cluster::release_if_complete(Cycle cycle) {
  latest_arrival_ = std::max(latest_arrival_, cycle);
  if (arrived_ < live_warps_) return;
  released_ = latest_arrival_;
  arrived_ = 0;
  ++round_;
}

}  // namespace warpsim
