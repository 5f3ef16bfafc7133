// The blocks that run together and can reach each other's shared memory. Without clusters, that is one block.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "traces/exec/simt/block.h"

namespace warpsim::exec {

class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster() = default;

  // It may have served another launch before.
  void reset(Domain& domain, std::uint64_t index);
  // Runs warps until none is ready.
  void advance();
  // Gives up the waits that are only there for the sake of timing. False if there are none.
  bool unstick();
  [[nodiscard]] bool finished() const { return live_warps_ == 0; }

  // The cluster's barrier.
  void arrive(WarpRunner& warp);
  void wait(WarpRunner& warp) const;
  [[nodiscard]] std::string describe_barrier() const;

  void finish(const WarpRunner& warp);
  void phase_ended() { time_outs_ = 0; }

  [[nodiscard]] Domain& domain() const { return *domain_; }
  [[nodiscard]] std::uint64_t index() const { return index_; }

  template <typename Visit>
  void for_each_warp(Visit&& visit) {
    for (Block& block : blocks) {
      for (WarpRunner& warp : block.warps) visit(warp);
    }
  }

  std::vector<Block> blocks;  // by rank
  unsigned readers = 0;       // of its blocks' streams

 private:
  [[nodiscard]] bool is_stuck();
  void release_if_complete();

  Domain* domain_ = nullptr;
  std::uint64_t index_ = 0;
  std::uint32_t live_warps_ = 0;
  std::uint32_t arrived_ = 0;
  std::uint64_t phase_ = 0;
  std::uint32_t time_outs_ = 0;  // since an mbarrier last ended a phase
};

}  // namespace warpsim::exec
