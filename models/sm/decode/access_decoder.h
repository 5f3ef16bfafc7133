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

  // An access whose lanes go every way has the most: a few pieces of work, and two sets of lines.
  static constexpr std::size_t kMostWorkBytes = (10 + 2 * Coalescer::kMostLines) * sizeof(LineAccess);

  // Writes one piece of work to the tape, which must have room for the most.
  void decode(const Access& access);
  // The same for a load or store, unless it is of an unusual kind. Returns whether it was not.
  bool decode_usual(const Context& warp, const Op& op, const Record& record, const Address* lists);
  // The bytes of a shuffle's or a system register's work.
  [[nodiscard]] std::uint64_t fixed_work(const Op& op) const;

 private:
  template <typename Work>
  void put(const Work& work) const {
    tape_.write(work);
  }
  void match_or_reduce(const Access& access) const;
  void load_or_store(const Access& access);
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
