// Turns a memory op's addresses into work for the load/store unit, and counts what does not depend on time.
#pragma once

#include "models/memory/coalescer.h"
#include "models/sm/decode/memory_work.h"
#include "models/sm/decode/tape.h"
#include "models/sm/shared_banks.h"

namespace warpsim {

class AccessDecoder {
 public:
  // What is the same for all of a warp's ops.
  struct Context {
    LaunchStats& stats;
    Address space, stack;
    unsigned rank;  // of the block in its cluster
  };
  struct Access {
    const Context& warp;
    const Op& op;
    const Record* records;  // the op's own, or null if it has none
    const Address* lists;
    LaneMask mask;

    [[nodiscard]] SiteStats& site() const { return warp.stats.sites[op.site]; }
    [[nodiscard]] Counters& counters() const { return warp.stats.counters; }
  };

  AccessDecoder(const Config& config, TapeWriter& tape);

  // Writes one piece of work to the tape.
  void decode(const Access& access);

 private:
  template <typename Work>
  void put(const Work& work) const {
    tape_.write(work);
  }
  void decode_unaddressed(const Access& access);
  void load_or_store(const Access& access);
  void load_or_store(const Access& access, const Record& record);
  void mixed(const Access& access, const Record& record);
  void shared(const Access& access, const Record& record);
  unsigned remote_shared(const Access& access, const Record& record);
  void constant(const Access& access, const Record* record) const;
  void async_copy(const Access& access);
  void bulk_copy(const Access& access);
  void fence(const Access& access) const;
  void gather(const Access& access, const Record& record, PathWork& work);

  TapeWriter& tape_;
  Coalescer coalescer_;
  SharedBanks banks_;
  std::uint32_t shared_latency_, shuffle_latency_, system_latency_, constant_latency_, replay_latency_;
  std::uint32_t texture_latency_, copy_latency_, bulk_latency_, fence_latency_;
};

}  // namespace warpsim
