// The state of a resident warp and of its block.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "models/core/launch.h"
#include "models/sm/async_groups.h"
#include "models/sm/cluster.h"
#include "models/sm/pipes.h"

namespace warpsim {

// When each register is ready, and what writes it.
class Scoreboard {
 public:
  // Ordered by cycle, so that the largest of several is the one to wait for.
  using Stamp = std::uint64_t;
  static constexpr Stamp stamp(Cycle cycle, Producer producer) { return cycle << 3 | static_cast<Stamp>(producer); }
  static constexpr Cycle cycle_of(Stamp stamp) { return stamp >> 3; }
  static constexpr Producer producer_of(Stamp stamp) { return static_cast<Producer>(stamp & 7); }

  // Stamps of an earlier warp stay, as they lie in the past.
  void resize(unsigned slots) { stamps_.resize(std::max<std::size_t>(slots, stamps_.size())); }

  // Into the host's cache: the predicates, the first uniform registers and the first general ones.
  void prefetch() const {
    constexpr std::size_t kStampsPerLine = 8, kGeneralRegisters = 32;
    __builtin_prefetch(stamps_.data());
    __builtin_prefetch(stamps_.data() + std::min<std::size_t>(uniform_reg(4), stamps_.size()));
    const std::size_t end = std::min(stamps_.size(), general_reg(0) + kGeneralRegisters);
    for (std::size_t reg = general_reg(0); reg < end; reg += kStampsPerLine) __builtin_prefetch(&stamps_[reg]);
  }

  void write(Reg first, unsigned width, Reg second, Stamp stamp) {
    stamps_[first] = stamp;
    for (unsigned index = 1; index < width; ++index) stamps_[first + index] = stamp;
    stamps_[second] = stamp;
    stamps_[kNoReg] = 0;
  }

  // The last of the op's operands to be ready. A result counts only while memory may still write it.
  [[nodiscard, gnu::always_inline]] Stamp latest(const Op& op, Cycle guard_delay) const {
    const Stamp* stamps = stamps_.data();
    Stamp last = std::max(std::max(stamps[op.sources[0]], stamps[op.sources[1]]),
                          std::max(stamps[op.sources[2]], stamps[op.sources[3]]));
    last = std::max(last, stamps[op.guard] + stamp(guard_delay, {}));
    last = std::max(last, slow_write(op.result));
    if ((std::bit_cast<std::uint32_t>(op.extra_width) | (op.result_width >> 1)) == 0) return last;
    for (unsigned source = 0; source < op.sources.size(); ++source) {
      for (unsigned index = 1; index <= op.extra_width[source]; ++index) {
        last = std::max(last, stamps[op.sources[source] + index]);
      }
    }
    for (unsigned index = 1; index < op.result_width; ++index) last = std::max(last, slow_write(op.result + index));
    return last;
  }

 private:
  [[nodiscard]] Stamp slow_write(unsigned reg) const {
    return producer_of(stamps_[reg]) >= Producer::short_scoreboard ? stamps_[reg] : 0;
  }

  std::vector<Stamp> stamps_;
};

struct Block;

// What a warp waits for after an op that holds it.
enum class Hold : std::uint8_t { none, time, group, signals, cluster };

struct alignas(64) Warp {
  const Op* op = nullptr;  // the next to issue
  const Op* end = nullptr;
  const Visit* visits = nullptr;
  SiteStats* sites = nullptr;  // of the host thread that runs the SM
  Scoreboard scoreboard;
  Cycle accounted = 0;  // every cycle before this has been charged to an issue or a stall

  const Record* records = nullptr;
  const Address* lists = nullptr;
  Block* block = nullptr;
  Cycle last_issue = 0;
  std::uint32_t code_line = 0;
  std::uint32_t site = 0;                          // that a hold or an open-ended wait is charged to
  std::uint32_t in_flight = 0;                     // memory operations whose end is not known yet
  std::uint16_t id = 0;                            // in the SM
  std::uint8_t sub_core = 0, slot = 0, index = 0;  // index: in the block
  Hold hold = Hold::none;
  Stall reason = Stall::dependency;
  bool parked = false;  // has no wake-up time: an event must wake it
  bool exited = false;
  bool polling = false;
  Cycle hold_until = 0;

  Cycle drained = 0;  // when its known memory operations end
  const Op* held_by = nullptr;
  std::uint64_t cluster_round = 0;
  std::array<AsyncGroups, 3> groups;  // by AsyncQueue
  // An mbarrier arrival that follows the copies before its mark.
  struct CopySignal {
    std::uint64_t mark;
    Record record;
  };
  std::vector<CopySignal> copy_signals;

  void reset(Block& owner, Cycle start) {
    block = &owner;
    op = end = nullptr;
    accounted = last_issue = drained = start;
    code_line = ~std::uint32_t{0};
    site = 0;
    exited = false;
    for (AsyncGroups& group : groups) group.clear();
  }

  [[nodiscard]] LaneMask mask_of(const Op& of) const { return visits[of.visit].mask; }
  [[nodiscard]] const Record* records_of(const Op& of) const {
    const Visit& visit = visits[of.visit];
    return of.record == kNoRecord || visit.mask == 0 ? nullptr : records + visit.first_record + of.record;
  }
};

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
  BlockPlace place;
  std::unique_ptr<BlockStream> stream;
  std::shared_ptr<Cluster> cluster;  // made when first needed, for a lone block
  unsigned rank = 0;
  unsigned live_warps = 0;
  Cycle start = 0, finish = 0;
  std::uint32_t barriers_in_use = 0;
  std::vector<Warp*> warps;  // null once exited
  std::array<Barrier, kBarriers> barriers{};
};

}  // namespace warpsim
