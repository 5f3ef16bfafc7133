// The state of a resident warp and of its block.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "models/core/host/host_cache.h"
#include "models/core/launch.h"
#include "models/sm/async_groups.h"
#include "models/sm/cluster.h"
#include "models/sm/decode/warp_decoder.h"

namespace warpsim {

struct Block;

// What a warp waits for after an op that holds it.
enum class Hold : std::uint8_t { none, time, group, signals, cluster };
// Why a warp has no time to go on at, so that an event must wake it.
enum class Parked : std::uint8_t { no, operands, hold, code, stream, drain };

// Ordered by use: most ops touch only the first two lines of the host's cache.
struct alignas(64) Warp {
  const PlannedOp* op = nullptr;  // the next to issue
  BufferReader buffer;
  const LaneMask* visits = nullptr;
  LaunchStats* stats = nullptr;  // the copy that its SM counts in
  WaitEnd ready = 0;             // when `op` has its operands, or when a hold ends
  Cycle accounted = 0;           // every cycle before this has been charged to an issue or a stall
  Cycle last_issue = 0;
  std::uint16_t in_flight = 0;                      // memory operations whose end is not known yet
  std::uint8_t sub_core = 0, slot = 0, number = 0;  // number: in the SM
  std::uint8_t checks = 0;                          // as in StepEntry
  Hold hold = Hold::none;
  Parked parked = Parked::no;

  Scoreboards scoreboards;
  Cycle drained = 0;  // when its known memory operations end

  Block* block = nullptr;
  std::uint32_t block_index = 0;
  std::uint8_t index = 0;  // in the block
  bool polling = false;
  bool uses_groups = false;
  DecodedStream stream;
  std::uint64_t cluster_round = 0;
  std::array<AsyncGroups, kAsyncQueueCount> groups;  // by AsyncQueue
  // An mbarrier arrival that follows the copies before its mark.
  struct CopySignal {
    std::uint64_t mark;
    Record record;
  };
  std::vector<CopySignal> copy_signals;

  void reset(Block& owner, Cycle start) {
    static constexpr PlannedOp kNoStep{.flags = PlannedOp::kEnd};
    static constexpr StepEntry kEmptyBuffer{};
    block = &owner;
    op = &kNoStep;
    buffer = BufferReader(reinterpret_cast<const std::byte*>(&kEmptyBuffer));
    checks = PlannedOp::kEnd;
    accounted = last_issue = drained = start;
    scoreboards = {};
    stream.state = nullptr;
    if (!std::exchange(uses_groups, false)) return;
    for (AsyncGroups& group : groups) group.clear();
  }

  // When `op` may issue, by its stall count and the first two scoreboards that it waits for, and by all of them.
  [[nodiscard]] WaitEnd first_waits_over() const {
    return most(most(scoreboards[op->first_waits[0]], scoreboards[op->first_waits[1]]),
                wait_until(last_issue) + op->stall);
  }
  [[nodiscard]] WaitEnd all_waits_over() const {
    WaitEnd over = wait_until(last_issue) + op->stall;
    for_each_bit(op->waits, [&](unsigned scoreboard) { over = most(over, scoreboards[scoreboard]); });
    return over;
  }

  void warm_host_cache() const {
    fill_host_cache(buffer.position());
    warpsim::warm_host_cache(buffer.position() + kHostLineBytes);
  }
  AsyncGroups& groups_of(AsyncQueue queue) {
    uses_groups = true;
    return groups[static_cast<unsigned>(queue) % groups.size()];
  }
  // The op that a hold follows.
  [[nodiscard]] const PlannedOp& held_by() const { return op[-1]; }
  [[nodiscard]] std::uint32_t waiting_site() const { return hold != Hold::none ? held_by().site : op->site; }
};

inline constexpr std::size_t kHotWarpBytes = 3 * kHostLineBytes;
inline constexpr unsigned kBarriers = 16;
inline constexpr unsigned kMaxWarpsPerBlock = 64;

struct Block {
  struct Barrier {
    unsigned arrived = 0;
    unsigned expected = 0;      // 0 for every live warp
    std::uint64_t waiting = 0;  // by index in the block
    Cycle latest = 0;
  };

  Launch* launch = nullptr;
  unsigned live_warps = 0;
  std::uint32_t barriers_in_use = 0;
  Cycle start = 0, finish = 0;
  std::shared_ptr<Cluster> cluster;     // made when first needed, for a lone block
  std::unique_ptr<BlockStream> stream;  // until no warp reads it any more
  unsigned reading_warps = 0;
  unsigned rank = 0;
  BlockPlace place;
  std::array<std::uint8_t, kMaxWarpsPerBlock> warps{};                              // their numbers in the SM
  std::array<Barrier, kBarriers + kMaxWarpsPerBlock / kWarpgroupWarps> barriers{};  // then one for each warpgroup
};

}  // namespace warpsim
