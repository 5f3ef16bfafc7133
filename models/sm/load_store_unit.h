// Takes an SM's memory instructions: shared memory, shuffles and constants at once, the rest through the global path.
#pragma once

#include <array>
#include <vector>

#include "models/memory/coalescer.h"
#include "models/sm/global_path.h"
#include "models/sm/read_only_caches.h"
#include "models/sm/shared_banks.h"

namespace warpsim {

bool has_async_copy(const Config& config);
bool has_bulk_copy(const Config& config);

class LoadStoreUnit {
 public:
  struct Instruction {
    const Op& op;
    const Record* records;  // the op's own, or null if it has none
    const Address* lists;
    LaneMask mask;
    Ticket ticket;
    unsigned sub_core, rank;
    Address stack;
    Launch& launch;
    Counters& counters;
    SiteStats& site;
    Cycle now;
  };

  LoadStoreUnit(const Config& config, unsigned sm);

  // Returns when the instruction is done, or kNever if a Completion of its ticket will tell.
  Cycle issue(const Instruction& instruction);
  // When the sub-core's queue for shared memory next has room.
  [[nodiscard]] Cycle shared_room_at(unsigned sub_core) const {
    const SharedQueue& queue = shared_queues_[sub_core];
    return queue.starts[queue.next];
  }
  [[nodiscard]] bool global_queue_full(unsigned sub_core) const { return path_.queued_by(sub_core) >= global_depth_; }
  // Operands that the tensor cores read from shared memory. Returns when the last has been read.
  Cycle read_for_tensor(std::uint32_t bytes, Cycle now, Counters& counters);

  GlobalPath& path() { return path_; }
  ReadOnlyCaches& read_only() { return read_only_; }

 private:
  struct SharedQueue {
    std::vector<Cycle> starts;  // of the latest instructions
    std::size_t next = 0;
  };

  Cycle one_pass(const Instruction& instruction, Cycle latency);
  Cycle access(const Instruction& instruction);
  Cycle shared(const Instruction& instruction, const Record& record);
  Cycle remote_shared(const Instruction& instruction, const Record& record);
  Cycle constant(const Instruction& instruction, const Record* record);
  Cycle async_copy(const Instruction& instruction);
  Cycle bulk_copy(const Instruction& instruction);
  Cycle fence(const Instruction& instruction);
  void gather(const Instruction& instruction, const Record& record, GlobalPath::Entry& entry);
  Cycle enqueue(const Instruction& instruction, const GlobalPath::Entry& entry);
  Cycle occupy(const Instruction& instruction, Port& port, Ticks length);

  Port data_port_, constant_port_, remote_port_;
  GlobalPath path_;
  ReadOnlyCaches read_only_;
  Coalescer coalescer_;
  SharedBanks banks_;
  std::vector<SharedQueue> shared_queues_;
  unsigned global_depth_;
  std::uint32_t shared_latency_, shuffle_latency_, system_latency_, constant_latency_, replay_latency_, remote_latency_;
  std::uint32_t texture_latency_, copy_latency_, bulk_latency_, fence_latency_;
  Ticks constant_ticks_, remote_sector_ticks_;
};

}  // namespace warpsim
