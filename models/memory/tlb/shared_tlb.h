// The second-level TLB, which all SMs share, and its page walkers.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "models/core/arbiter.h"
#include "models/memory/memory_observer.h"
#include "models/memory/tlb/tlb_entries.h"
#include "models/memory/tlb/walk_scheduler.h"
#include "models/memory/wires.h"

namespace warpsim {

// A request that hits goes on to its GPC's port. One that misses waits for a walker to read the page table through L2.
class SharedTlb {
 public:
  SharedTlb(const Config& config, Wires& wires);

  // Does all that happens before `end`, and counts in that copy of the launches' stats.
  void run(Cycle end, unsigned stats);
  // Enters the pages at once, as far as they fit.
  void preload(Address first, std::uint64_t bytes);
  [[nodiscard]] Cycle next_cycle() const { return std::min(requests_.next_cycle(), wires_.walk_replies.next_cycle()); }

 private:
  struct Walker {
    Request read;
    Address page = 0;
    unsigned reads_left = 0;
    Cycle asked = 0;  // when the walk was first needed
  };

  void look_up(Request& request, Cycle now);
  void forward(Request& request, Cycle cycle);
  void start_walks(Cycle now);
  void read_table(Walker& walker, Cycle cycle);
  void take_replies_before(Cycle end);
  void finish_walk(Walker& walker, Cycle now);

  Wires& wires_;
  unsigned stats_ = 0, visible_walks_, reads_per_walk_;
  Cycle hit_cycles_, fixed_cycles_;
  Address table_entry_bytes_, line_bytes_;
  Arbiter<Request*> requests_;
  TlbEntries entries_;
  std::unordered_map<Address, std::vector<Request*>> waiting_;  // by page
  Fifo<WaitingWalk> walks_;                                     // that have no walker yet
  std::vector<Walker> walkers_;
  std::vector<unsigned> idle_walkers_;
  std::unique_ptr<WalkScheduler> scheduler_;
  MemoryObservers observers_;
};

}  // namespace warpsim
