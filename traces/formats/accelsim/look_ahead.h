// Reads a kernel's file a second time, a cluster ahead of the import, to find the phases of its mbarriers.
#pragma once

#include <map>

#include "traces/formats/accelsim/kernel_reader.h"
#include "traces/formats/accelsim/phases.h"

namespace warpsim::formats::accelsim {

class LookAhead {
 public:
  explicit LookAhead(const std::filesystem::path& path) : reader_(path) {}

  // For each of the warp's instructions with lanes for which `uses_phase` holds, in order, less the failed tries.
  std::vector<Phase> take_phases(std::uint64_t block, unsigned warp);
  [[nodiscard]] std::uint64_t guesses() const { return guesses_; }

 private:
  using WarpName = std::pair<std::uint64_t, unsigned>;  // its block and its number

  struct Warp {
    std::vector<SyncEvent> events;
    std::uint32_t last_wait = 0;     // the op
    std::uint32_t since_wait = ~0U;  // instructions, if a polling loop could have run them
  };

  struct Cluster {
    std::map<WarpName, Warp> warps;
    std::map<std::uint64_t, unsigned> ranks;  // by block
    std::uint64_t ended_blocks = 0;
  };

  void note_instruction();
  void hold(std::size_t events);
  void note_wait(Warp& warp);
  void note_signals(std::vector<SyncEvent>& events);
  void play_clusters(bool at_end);

  KernelReader reader_;
  std::map<std::uint64_t, Cluster> clusters_;
  std::map<WarpName, std::vector<Phase>> phases_;
  std::size_t held_events_ = 0;
  std::uint64_t guesses_ = 0;
};

}  // namespace warpsim::formats::accelsim
