// Turns a memory op's addresses into work for the load/store unit, and counts what does not depend on time.
#pragma once

#include "models/core/arithmetic.h"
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
  // What `decode_usual` needs of a load or store.
  struct Transfer {
    PathWork::Action action;
    bool stores;
    std::uint8_t bytes;  // 0 for as many as the record has
  };
  static Transfer transfer_of(const Op& op);
  // The same for a strided access to shared or global memory. Returns false, having done nothing, for any other.
  [[gnu::always_inline]] bool decode_usual(const Context& warp, std::uint32_t site, Transfer transfer,
                                           const Record& record) {
    if (record.shape != Shape::strided || record.mask == 0 || (transfer.bytes != 0 && transfer.bytes != record.bytes))
      return false;
    SiteStats& stats = warp.stats.sites[site];
    if (record.space == Space::shared) {
      put_banks(banks_.cost(record, nullptr, transfer.stores ? BankUse::store : BankUse::load), stats,
                warp.stats.counters);
    } else if (record.space == Space::global) {
      auto* const work = tape_.next<PathWork>();
      tape_.keep<PathWork>(1);
      const Footprint footprint = coalescer_.global(record, nullptr, warp.space, tape_.next<LineAccess>());
      new (work)
          PathWork{.action = transfer.action, .wavefronts = keep_lines(footprint, stats), .lines = footprint.lines};
      count_global(transfer.stores, footprint, warp.stats.counters);
    } else {
      return false;
    }
    ++stats.requests;
    return true;
  }
  // An access with no active lane still takes its turn in the shared-memory pipeline.
  [[nodiscard]] BankWork idle_work() const { return {.latency = shared_latency_}; }
  // The bytes of the work of a shuffle, a system register or a parameter.
  [[nodiscard]] std::uint64_t fixed_work(const Op& op) const;

 private:
  template <typename Work>
  void put(const Work& work) const {
    tape_.write(work);
  }
  void put_banks(BankCost cost, SiteStats& site, Counters& counters) const {
    ++counters[kSharedRequests];
    if (cost.conflicts != 0) {
      counters[kBankConflicts] += cost.conflicts;
      site.bank_conflicts += cost.conflicts;
    }
    put(BankWork{.wavefronts = static_cast<std::uint16_t>(cost.wavefronts),
                 .latency = shared_latency_ + kCyclesPerWavefront * (cost.wavefronts - 1)});
  }
  // Keeps the lines that the coalescer has put on the tape, and returns their wavefronts.
  unsigned keep_lines(const Footprint& footprint, SiteStats& site) const {
    tape_.keep<LineAccess>(footprint.lines);
    site.sectors += footprint.sectors;
    site.ideal_sectors += least(footprint.sectors, divide_up(footprint.lane_bytes, kSectorBytes));
    // However few the addresses, the register file takes four bytes a lane in a cycle.
    return most(footprint.wavefronts, divide_up(footprint.lane_bytes, kWavefrontBytes));
  }
  static void count_global(bool stores, const Footprint& footprint, Counters& counters) {
    ++counters[stores ? kStoreRequests : kLoadRequests];
    counters[stores ? kStoreSectors : kLoadSectors] += footprint.sectors;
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

  static const Counter kLoadRequests, kStoreRequests, kLoadSectors, kStoreSectors, kSharedRequests, kBankConflicts;

  TapeWriter& tape_;
  Coalescer coalescer_;
  SharedBanks banks_;
  std::uint32_t shared_latency_, shuffle_latency_, system_latency_, constant_latency_, replay_latency_;
  std::uint32_t texture_latency_, copy_latency_, bulk_latency_, fence_latency_;
};

}  // namespace warpsim
