// What the blocks of a cluster share: their barrier, and each other's mbarriers. A lone block is a cluster of one.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim {

class Cluster {
 public:
  Cluster(unsigned blocks, unsigned warps) : signals_(blocks), live_warps_(warps) {}

  // `key` is Record::signal's: the phase above the mbarrier's offset.
  void signal(unsigned rank, std::uint64_t key, Cycle cycle);
  // When the phase has had `count` signals; kNever if it has not yet.
  [[nodiscard]] Cycle signalled_at(unsigned rank, std::uint64_t key, std::uint32_t count) const;

  // Returns the round to wait for.
  std::uint64_t arrive(Cycle cycle);
  void leave(Cycle cycle);
  [[nodiscard]] Cycle released_at(std::uint64_t round) const { return round < round_ ? released_ : kNever; }

  [[nodiscard]] unsigned blocks() const { return static_cast<unsigned>(signals_.size()); }

 private:
  struct Phase {
    std::uint32_t signals = 0;
    Cycle latest = 0;
  };

  void release_if_complete(Cycle cycle);

  std::vector<std::map<std::uint64_t, Phase>> signals_;  // by rank, then offset and phase
  unsigned live_warps_, arrived_ = 0;
  std::uint64_t round_ = 0;
  Cycle latest_arrival_ = 0, released_ = 0;
};

}  // namespace warpsim
