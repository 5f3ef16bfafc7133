// A block of threads: its warps, its shared memory and its barriers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "traces/exec/simt/warp_runner.h"
#include "traces/stream/op.h"

namespace warpsim::exec {

class Cluster;

inline constexpr unsigned kBarrierCount = 16;  // that a program can name
inline constexpr unsigned kMostWarpgroups = 8;

// An mbarrier's state is kept here, not in the 8 bytes of shared memory that name it.
struct Mbarrier {
  std::int64_t expected = 0, pending = 0;  // arrivals
  std::int64_t pending_bytes = 0;
  std::uint32_t phase = 0;         // counts on when the mbarrier is initialised again, so that records stay distinct
  std::uint32_t first_phase = 0;   // the one that the program calls 0
  std::uint32_t first_parity = 0;  // which machine code can choose
  std::int32_t signals = 0, last_signals = 0;  // records that this phase and the one before were given
  bool valid = false;
};

class Block {
 public:
  Block(Cluster& cluster, unsigned rank);

  void start(std::uint32_t sm);
  void release_storage() { storage_ = {}; }
  // Runs each ready warp once. False if none was ready.
  bool run_ready_warps();
  void wake(unsigned warp);
  [[nodiscard]] bool has_parked_warps() const { return parked_ != 0; }
  void wake_parked_warps();

  // `threads` is 0 for all that have not exited.
  void arrive(WarpRunner& warp, unsigned id, std::uint32_t threads, bool waits);
  void wait_for_warpgroup(WarpRunner& warp) {
    arrive(warp, kBarrierCount + warp.index / kWarpgroupWarps, kWarpgroupWarps * kWarpSize, true);
  }
  void vote(unsigned id, BarrierVotes votes);
  [[nodiscard]] std::string describe_barrier(unsigned warp) const;

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] const Dim3& id() const { return id_; }
  [[nodiscard]] std::uint32_t sm() const { return sm_; }
  // Tells it apart from the launch's other blocks on the SM. Known only if the kernel reads %warpid.
  [[nodiscard]] unsigned seat() const { return seat_; }
  [[nodiscard]] std::span<std::byte> shared() const { return shared_; }

  std::vector<WarpRunner> warps;
  std::map<std::uint32_t, Mbarrier> mbarriers;  // by shared address

 private:
  struct Barrier {
    std::uint32_t arrived = 0, expected = 0;  // warps; 0 expects all
    std::uint32_t waiting = 0;                // a bit for each warp
    BarrierVotes votes;
  };

  void release_if_complete(Barrier& barrier) {
    if (barrier.arrived != 0 && barrier.arrived >= (barrier.expected == 0 ? live_warps_ : barrier.expected))
      release(barrier);
  }
  void release(Barrier& barrier);
  void finish(WarpRunner& warp);
  [[nodiscard]] unsigned free_seat() const;

  Cluster* cluster_;
  unsigned rank_, seat_ = 0;
  Dim3 id_;
  std::uint32_t sm_ = 0;
  AlignedBytes storage_;  // shared memory, registers and stacks
  std::span<std::byte> shared_;
  std::uint32_t ready_ = 0, parked_ = 0;  // a bit for each warp
  std::uint32_t live_warps_ = 0;
  std::uint32_t barriers_in_use_ = 0;                                // a bit for each
  std::array<Barrier, kBarrierCount + kMostWarpgroups> barriers_{};  // the named ones, then one for each warpgroup
};

inline void Block::arrive(WarpRunner& warp, unsigned id, std::uint32_t threads, bool waits) {
  Barrier& barrier = barriers_[id];
  barriers_in_use_ |= 1U << id;
  barrier.expected = divide_up(threads, kWarpSize);
  ++barrier.arrived;
  warp.votes = barrier.votes;
  release_if_complete(barrier);
  if (!waits || barrier.arrived == 0) return;
  barrier.waiting |= 1U << warp.index;
  warp.wait_for(Status::barrier);
}

}  // namespace warpsim::exec
