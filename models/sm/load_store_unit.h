// Times an SM's memory instructions: shared memory, shuffles and constants at once, the rest through the global path.
#pragma once

#include <array>

#include "models/core/host_cache.h"
#include "models/core/ring.h"
#include "models/sm/decode/tape.h"
#include "models/sm/global_path.h"
#include "models/sm/read_only_caches.h"

namespace warpsim {

bool has_async_copy(const Config& config);
bool has_bulk_copy(const Config& config);

extern const Counter kSharedWavefronts, kConstantBusy, kConstantAccesses;

class LoadStoreUnit {
 public:
  struct Instruction {
    Ticket ticket;
    LaunchStats& stats;
    Cycle now;
    std::uint32_t pc;
    std::uint8_t sub_core;
  };

  LoadStoreUnit(const Config& config, unsigned sm);

  // Takes the instruction's work from the tape. Returns when it is done, or kNever if the global path will tell.
  Cycle issue(const Instruction& instruction, TapeReader& tape);
  // The same for the commonest work.
  Cycle use_banks(BankWork work, unsigned sub_core, Cycle now, Counters& counters) {
    counters[kSharedWavefronts] += std::uint64_t{work.wavefronts} * static_cast<unsigned>(work.counted);
    const Cycle start = data_port_.reserve(now, work.wavefronts * wavefront_ticks_);
    shared_queues_[sub_core].take(start);
    return start + work.latency;
  }
  // And for constants, of which most reads are of one address in the line that was read last.
  [[gnu::always_inline]] Cycle read_constants(Instruction instruction, TapeReader& tape) {
    const auto& work = tape.read<ConstantWork>();
    const std::span offsets = tape.read_all<Address>(work.offsets);
    const Launch& launch = *instruction.stats.launch;
    const Address bank = work.parameters ? launch.parameters : launch.constants;
    instruction.stats.counters[kConstantBusy] += work.offsets * constant_ticks_;
    instruction.stats.counters[kConstantAccesses] += work.offsets;
    const Cycle start = constant_port_.reserve(instruction.now, work.turns * constant_ticks_);
    shared_queues_[instruction.sub_core].take(start);
    if (offsets.empty()) return start + work.latency;
    const Cycle ready = offsets.size() == 1 ? read_only_.newest_constant(bank + offsets.front()) : kNever;
    return ready != kNever ? most(start, ready) + work.latency
                           : look_up_constants(instruction, work, offsets, bank, start);
  }
  // When the sub-core's queue for shared memory next has room.
  [[nodiscard]] Cycle shared_room_at(unsigned sub_core) const { return shared_queues_[sub_core].free_at(); }
  [[nodiscard]] bool global_queue_full(unsigned sub_core) const { return path_.queued_by(sub_core) >= global_depth_; }
  [[nodiscard]] bool global_queue_has_one_place(unsigned sub_core) const {
    return path_.queued_by(sub_core) + 1 == global_depth_;
  }
  // Operands that the tensor cores read from shared memory. Returns when the last has been read.
  Cycle read_for_tensor(std::uint32_t bytes, Cycle now, Counters& counters);

  GlobalPath& path() { return path_; }
  ReadOnlyCaches& read_only() { return read_only_; }
  void prefetch_queues() const {
    for (const Ring& queue : shared_queues_) prefetch(queue.next());
  }

 private:
  Cycle use_path(const Instruction& instruction, TapeReader& tape, Cycle earliest);
  Cycle cross_link(const Instruction& instruction, const LinkWork& work);
  Cycle look_up_constants(Instruction instruction, ConstantWork work, std::span<const Address> offsets, Address bank,
                          Cycle start);

  Port data_port_, constant_port_, remote_port_;
  unsigned global_depth_;
  // By sub-core. An instruction holds a place until its port starts on it.
  std::array<Ring, kMaxSubCores> shared_queues_;
  Cycle remote_latency_;
  Ticks wavefront_ticks_, constant_ticks_, remote_sector_ticks_;
  GlobalPath path_;
  ReadOnlyCaches read_only_;
};

}  // namespace warpsim
