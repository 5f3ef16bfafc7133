#include "traces/formats/accelsim/phases.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "traces/formats/accelsim/clusters.h"

namespace warpsim::formats::accelsim {
namespace {

class ClusterPlay {
 public:
  explicit ClusterPlay(std::vector<SyncWarp>& warps) {
    for (SyncWarp& warp : warps) {
      players_.push_back({&warp, warp.events});
      ++blocks_[warp.rank].live_warps;
    }
  }

  // Signals go last and one at a time, so that no warp misses a phase by being left behind.
  std::uint64_t run() && {
    while (!players_.empty()) {
      bool moved = false;
      for (Player& player : players_) {
        while (!player.rest.empty() && !is_signal(player.rest.front()) && step(player)) moved = true;
      }
      if (retire() || moved) continue;
      for (Player& player : players_) moved |= is_signal(player.rest.front()) && step(player);
      if (!moved) break_deadlock();
    }
    return guesses_;
  }

 private:
  using Kind = SyncEvent::Kind;

  struct Mbarrier {
    std::int64_t expected = 0, pending = 0, bytes = 0;
    std::uint32_t phase = 0, signals = 0, last_signals = 0;
    bool odd = false;

    void end_phase() {
      *this = {.expected = expected, .pending = expected, .phase = phase + 1, .last_signals = signals, .odd = !odd};
    }
  };

  struct Barrier {
    std::uint32_t arrived = 0, expected = 0;  // 0 for all that still run
    std::uint64_t round = 0;

    void release_if_complete(std::size_t live_warps) {
      if (arrived == 0 || arrived < (expected != 0 ? expected : live_warps)) return;
      arrived = 0;
      ++round;
    }
  };

  struct Block {
    std::map<std::uint32_t, Mbarrier> mbarriers;
    std::map<std::uint32_t, Barrier> barriers;
    std::size_t live_warps = 0;
  };

  struct Player {
    SyncWarp* warp;
    std::span<const SyncEvent> rest;
    bool has_arrived = false;
    std::uint64_t round = 0, cluster_round = 0;  // that it waits for: the one after its arrival
  };

  static bool is_signal(const SyncEvent& event) { return event.kind == Kind::signal || event.kind == Kind::drop; }

  Mbarrier* mbarrier_of(const SyncEvent& event) {
    auto& mbarriers = blocks_[event.rank].mbarriers;
    const auto found = mbarriers.find(event.where);
    return found == mbarriers.end() ? nullptr : &found->second;
  }

  // Whether the warp got past its next event. With `forced`, it always does.
  bool step(Player& player, bool forced = false) {
    if (!play(player, player.rest.front(), forced) && !forced) return false;
    player.rest = player.rest.subspan(1);
    player.has_arrived = false;
    return true;
  }

  bool play(Player& player, const SyncEvent& event, bool forced) {
    switch (event.kind) {
      case Kind::initialise:
        initialise(event);
        return true;
      case Kind::signal:
      case Kind::drop:
        return signal(*player.warp, event, forced);
      case Kind::wait:
        return wait(*player.warp, event, forced);
      case Kind::cluster_arrive:
        player.cluster_round = cluster_.round + 1;
        ++cluster_.arrived;
        cluster_.release_if_complete(players_.size());
        return true;
      case Kind::cluster_wait:
        return cluster_.round >= player.cluster_round;
      default:
        return meet(player, event);
    }
  }

  // Phases are numbered on when the memory is used for a new mbarrier.
  void initialise(const SyncEvent& event) {
    const Mbarrier* old = mbarrier_of(event);
    blocks_[event.rank].mbarriers[event.where] = {.expected = event.count,
                                                  .pending = event.count,
                                                  .phase = old != nullptr ? old->phase + 1 : 0,
                                                  .odd = event.odd};
  }

  bool signal(SyncWarp& warp, const SyncEvent& event, bool forced) {
    Mbarrier* mbarrier = mbarrier_of(event);
    if (mbarrier == nullptr && !forced) return false;
    if (!event.continues) warp.phases.push_back({event.where, mbarrier != nullptr ? mbarrier->phase : 0});
    if (mbarrier == nullptr) return false;
    // A record names one phase of one mbarrier, in any of the blocks. What else the lanes do is counted, but not timed.
    Phase& phase = warp.phases.back();
    const std::uint32_t rank = 1U << event.rank;
    if (phase.offset == event.where && phase.number == mbarrier->phase && (phase.ranks_or_signals & rank) == 0) {
      phase.ranks_or_signals |= rank;
      ++mbarrier->signals;
    }
    if (event.kind == Kind::drop) mbarrier->expected -= event.count;
    mbarrier->pending -= event.count;
    mbarrier->bytes += event.bytes;
    if (mbarrier->pending <= 0 && mbarrier->bytes == 0) mbarrier->end_phase();
    return true;
  }

  bool wait(SyncWarp& warp, const SyncEvent& event, bool forced) {
    const Mbarrier* mbarrier = mbarrier_of(event);
    const bool has_ended = mbarrier != nullptr && mbarrier->odd != event.odd;
    if (!has_ended && !forced) return false;
    const std::uint32_t signals = has_ended ? mbarrier->last_signals : 0;
    warp.phases.push_back({event.where, signals > 0 ? mbarrier->phase - 1 : 0, signals, event.count});
    return has_ended;
  }

  bool meet(Player& player, const SyncEvent& event) {
    Block& block = blocks_[player.warp->rank];
    Barrier& barrier = block.barriers[event.where];
    if (!std::exchange(player.has_arrived, true)) {
      player.round = barrier.round + 1;
      barrier.expected = event.count;
      ++barrier.arrived;
      barrier.release_if_complete(block.live_warps);
    }
    return event.kind == Kind::barrier_arrive || barrier.round >= player.round;
  }

  // Warps that have ended no longer count at a barrier. Returns whether there were any.
  bool retire() {
    const std::size_t ended = std::erase_if(players_, [&](const Player& player) {
      if (!player.rest.empty()) return false;
      Block& block = blocks_[player.warp->rank];
      --block.live_warps;
      for (auto& [number, barrier] : block.barriers) barrier.release_if_complete(block.live_warps);
      return true;
    });
    cluster_.release_if_complete(players_.size());
    return ended > 0;
  }

  // A program may look at a phase, do other work, and then wait for it.
  static bool only_looks(const Player& player) {
    constexpr std::size_t kReach = 64;
    const SyncEvent& look = player.rest.front();
    const auto later = player.rest.first(std::min(player.rest.size(), kReach)).subspan(1);
    const auto again = std::ranges::find_if(
        later, [&](const SyncEvent& event) { return event.kind == Kind::wait && event.where == look.where; });
    return look.kind == Kind::wait && again != later.end() && again->odd == look.odd;
  }

  // The trace does not say whether a wait succeeded, and may lack some signals. The likeliest cause goes first.
  void break_deadlock() {
    enum Cause : std::uint8_t { kOnlyLooked, kLacksBytes, kLacksMbarrier, kLacksArrivals, kLacksWarps };
    const auto cause_of = [&](const Player& player) {
      const SyncEvent& event = player.rest.front();
      if (event.kind != Kind::wait && !is_signal(event)) return kLacksWarps;
      if (only_looks(player)) return kOnlyLooked;
      const Mbarrier* mbarrier = mbarrier_of(event);
      return mbarrier == nullptr ? kLacksMbarrier : mbarrier->pending <= 0 ? kLacksBytes : kLacksArrivals;
    };
    Player& player = *std::ranges::min_element(players_, {}, cause_of);
    const Cause cause = cause_of(player);
    if (cause == kLacksBytes || cause == kLacksArrivals) mbarrier_of(player.rest.front())->end_phase();
    if (cause != kOnlyLooked) ++guesses_;
    step(player, true);
  }

  std::vector<Player> players_;
  std::array<Block, kMostClusterBlocks> blocks_;
  Barrier cluster_;
  std::uint64_t guesses_ = 0;
};

}  // namespace

std::uint64_t find_phases(std::vector<SyncWarp>& warps) { return ClusterPlay(warps).run(); }

}  // namespace warpsim::formats::accelsim
