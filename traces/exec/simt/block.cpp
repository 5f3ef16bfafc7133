#include "traces/exec/simt/block.h"

#include <fmt/core.h>

#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {

Block::Block(Cluster& cluster, unsigned rank)
    : warps(cluster.domain().execution.shape().warps_per_block()), cluster_(&cluster), rank_(rank) {}

void Block::start(std::uint32_t sm) {
  const Execution& execution = cluster_->domain().execution;
  const LaunchShape& shape = execution.shape();
  const Dim3 size = shape.cluster;
  const Dim3 outer =
      position_in({shape.grid.x / size.x, shape.grid.y / size.y, shape.grid.z / size.z}, cluster_->index());
  const Dim3 inner = position_in(size, rank_);
  id_ = {outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z};
  sm_ = sm;
  if (std::exchange(barriers_in_use_, false)) barriers_ = {};
  mbarriers.clear();
  live_warps_ = static_cast<std::uint32_t>(warps.size());
  ready_ = kAllLanes >> (kWarpSize - live_warps_);
  parked_ = 0;

  const auto shared_bytes = round_up<std::size_t>(execution.shared_bytes, AlignedBytes::kAlignment);
  const std::size_t warp_bytes = execution.code.register_bytes + std::size_t{execution.stack_stride} * kWarpSize;
  storage_ = AlignedBytes(shared_bytes + warp_bytes * warps.size());
  shared_ = {storage_.data(), execution.shared_bytes};
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    std::byte* const registers = storage_.data() + shared_bytes + warp * warp_bytes;
    warps[warp].start(*this, warp, registers, registers + execution.code.register_bytes);
  }
}

bool Block::run_ready_warps() {
  if (ready_ == 0) return false;
  for_each_bit(std::exchange(ready_, 0), [&](unsigned index) {
    WarpRunner& warp = warps[index];
    warp.run();
    if (warp.status == Status::aside) wake(index);
    if (warp.status == Status::parked) parked_ |= 1U << index;
    if (warp.status == Status::finished) finish(warp);
  });
  return true;
}

void Block::wake(unsigned warp) {
  warps[warp].status = Status::ready;
  ready_ |= 1U << warp;
  parked_ &= ~(1U << warp);
}

void Block::wake_parked_warps() {
  for_each_bit(parked_, [&](unsigned warp) { wake(warp); });
}

void Block::finish(WarpRunner& warp) {
  if (--live_warps_ != 0 && barriers_in_use_) {
    for (Barrier& barrier : barriers_) release_if_complete(barrier);
  }
  cluster_->finish(warp);
}

void Block::vote(unsigned id, BarrierVotes votes) {
  barriers_[id].votes.yes += votes.yes;
  barriers_[id].votes.all += votes.all;
}

void Block::arrive(WarpRunner& warp, unsigned id, std::uint32_t threads, bool waits) {
  Barrier& barrier = barriers_[id];
  barriers_in_use_ = true;
  barrier.expected = divide_up(threads, kWarpSize);
  ++barrier.arrived;
  warp.votes = barrier.votes;
  release_if_complete(barrier);
  if (!waits || barrier.arrived == 0) return;
  barrier.waiting |= 1U << warp.index;
  warp.wait_for(Status::barrier);
}

void Block::release_if_complete(Barrier& barrier) {
  if (barrier.arrived == 0 || barrier.arrived < (barrier.expected == 0 ? live_warps_ : barrier.expected)) return;
  for_each_bit(barrier.waiting, [&](unsigned warp) {
    warps[warp].votes = barrier.votes;
    wake(warp);
  });
  barrier = {};
}

std::string Block::describe_barrier(unsigned warp) const {
  for (unsigned id = 0; id < kBarrierCount; ++id) {
    const Barrier& barrier = barriers_[id];
    if ((barrier.waiting >> warp & 1) == 0) continue;
    return fmt::format("barrier {}, which {} of {} warps have reached", id, barrier.arrived,
                       barrier.expected == 0 ? live_warps_ : barrier.expected);
  }
  return "a barrier";
}

}  // namespace warpsim::exec
