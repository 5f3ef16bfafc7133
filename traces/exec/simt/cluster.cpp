#include "traces/exec/simt/cluster.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::exec {
namespace {

// A loop that has tried an mbarrier this often with nothing else going on is taken to be endless.
constexpr std::uint32_t kMostTimeOuts = 20000;

}  // namespace

void Cluster::reset(Domain& domain, std::uint64_t index) {
  const LaunchShape& shape = domain.execution.shape();
  domain_ = &domain;
  index_ = index;
  if (blocks.size() != shape.cluster.count()) {
    blocks.clear();
    for (unsigned rank = 0; rank < shape.cluster.count(); ++rank) blocks.emplace_back(*this, rank);
  }
  for (Block& block : blocks) block.warps.resize(shape.warps_per_block());
  live_warps_ = static_cast<std::uint32_t>(blocks.size() * shape.warps_per_block());
  arrived_ = time_outs_ = 0;
  phase_ = 0;
}

void Cluster::advance() {
  for (bool ran = true; ran && !finished();) {
    ran = false;
    for (Block& block : blocks) ran = block.run_ready_warps() || ran;
    ran = ran || (is_stuck() && unstick());
  }
  if (!finished()) return;
  for (Block& block : blocks) block.release_storage();
}

bool Cluster::is_stuck() {
  if (std::ranges::none_of(blocks, &Block::has_parked_warps)) return false;
  bool stuck = true;
  for_each_warp([&](const WarpRunner& warp) { stuck = stuck && !is_paused(warp.status); });
  return stuck;
}

bool Cluster::unstick() {
  const auto try_each = [&](bool (WarpRunner::*remedy)()) {
    bool helped = false;
    for_each_warp([&](WarpRunner& warp) {
      if (warp.status != Status::parked || !(warp.*remedy)()) return;
      warp.block->wake(warp.index);
      helped = true;
    });
    return helped;
  };
  if (try_each(&WarpRunner::release_lanes)) return true;
  if (time_outs_ == kMostTimeOuts || !try_each(&WarpRunner::time_out)) return false;
  ++time_outs_;
  return true;
}

void Cluster::arrive(WarpRunner& warp) {
  if (std::exchange(warp.cluster_phase, phase_ + 1) <= phase_) ++arrived_;
  release_if_complete();
}

void Cluster::wait(WarpRunner& warp) const {
  if (warp.cluster_phase > phase_) warp.wait_for(Status::cluster_barrier);
}

void Cluster::finish(const WarpRunner& warp) {
  --live_warps_;
  if (warp.cluster_phase > phase_) --arrived_;
  release_if_complete();
}

void Cluster::release_if_complete() {
  if (arrived_ == 0 || arrived_ < live_warps_) return;
  arrived_ = 0;
  ++phase_;
  for_each_warp([](const WarpRunner& warp) {
    if (warp.status == Status::cluster_barrier) warp.block->wake(warp.index);
  });
}

std::string Cluster::describe_barrier() const {
  return fmt::format("the cluster's barrier, which {} of {} warps have reached", arrived_, live_warps_);
}

}  // namespace warpsim::exec
