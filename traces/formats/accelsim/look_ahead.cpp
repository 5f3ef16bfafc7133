#include "traces/formats/accelsim/look_ahead.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::formats::accelsim {
namespace {

constexpr std::size_t kMostHeldEvents = 1 << 24;
constexpr std::size_t kWarpAsEvents = 8;    // the room that a warp takes without any
constexpr std::uint32_t kLongestPoll = 32;  // instructions between two tries

// An address in a cluster's shared memory has the block's rank above the offset.
std::uint32_t offset_part(Address address) { return static_cast<std::uint32_t>(address % kWindowBytes); }
std::uint8_t rank_part(Address address) {
  return static_cast<std::uint8_t>(address / kWindowBytes % kMostClusterBlocks);
}

// An mbarrier's 64 bits have the phase at the top, and from bit 1 how far the count of arrivals is below 2^20.
SyncEvent initial_state(std::uint64_t bits) {
  constexpr std::uint32_t kCountLimit = 1 << 20;
  return {.kind = SyncEvent::Kind::initialise,
          .odd = bits >> 63 != 0,
          .count = kCountLimit - static_cast<std::uint32_t>(bits >> 1) % kCountLimit};
}

bool can_be_in_a_poll(OpClass kind) {
  return kind < OpClass::tensor || kind == OpClass::constant_load || (kind >= OpClass::sleep && kind <= OpClass::nop);
}

}  // namespace

std::vector<Phase> LookAhead::take_phases(std::uint64_t block, unsigned warp) {
  while (!phases_.contains({block, warp})) {
    const KernelReader::Item item = reader_.next();
    if (item == KernelReader::Item::instruction) {
      note_instruction();
    } else if (item == KernelReader::Item::block_end) {
      ++clusters_[reader_.block().cluster].ended_blocks;
      play_clusters(false);
    } else {
      play_clusters(true);
      break;
    }
  }
  auto found = phases_.extract({block, warp});
  return found ? std::move(found.mapped()) : std::vector<Phase>();
}

void LookAhead::note_instruction() {
  using enum SyncEvent::Kind;
  const BlockPosition& block = reader_.block();
  Cluster& cluster = clusters_[block.cluster];
  const auto [entry, is_new] = cluster.warps.try_emplace({block.number, reader_.warp()});
  if (is_new) {
    cluster.ranks[block.number] = block.rank;
    hold(kWarpAsEvents);
  }
  Warp& warp = entry->second;
  const Executed& executed = reader_.executed();
  const MachineOpcode& meaning = reader_.instructions().meaning_of(executed.op);
  const OpClass kind = meaning.op.kind;
  if (executed.mask == 0 || can_be_in_a_poll(kind)) {
    if (warp.since_wait <= kLongestPoll) ++warp.since_wait;
    return;
  }
  std::vector<SyncEvent>& events = warp.events;
  const std::size_t before = events.size();
  if (kind == OpClass::wait_signals) {
    note_wait(warp);
  } else {
    warp.since_wait = ~0U;
  }
  if (kind == OpClass::signal || kind == OpClass::bulk_load) note_signals(events);
  if (kind == OpClass::cluster_arrive) events.push_back({.kind = cluster_arrive});
  if (kind == OpClass::cluster_wait) events.push_back({.kind = cluster_wait});
  if (kind == OpClass::barrier && meaning.op.detail == kWarpgroupBarrier) {
    events.push_back(
        {.kind = barrier, .where = kNamedBarriers + reader_.warp() / kWarpgroupWarps, .count = kWarpgroupWarps});
  } else if (kind == OpClass::barrier || kind == OpClass::barrier_arrive) {
    const Record record = reader_.instructions().barrier_record(executed);
    events.push_back({.kind = kind == OpClass::barrier ? barrier : barrier_arrive,
                      .where = static_cast<std::uint32_t>(record.base),
                      .count = divide_up<std::uint32_t>(static_cast<std::uint32_t>(record.stride), kWarpSize)});
  }
  if (meaning.mbarrier.initialises) {
    const unsigned lane = lowest_bit(executed.mask);
    SyncEvent& event = events.emplace_back(initial_state(executed.end.last_register[lane]));
    event.rank = static_cast<std::uint8_t>(block.rank);
    event.where = offset_part(executed.addresses[lane]);
  }
  hold(events.size() - before);
}

void LookAhead::hold(std::size_t events) {
  held_events_ += events;
  if (held_events_ > kMostHeldEvents) {
    reader_.lines().fail(
        fmt::format("the unfinished clusters have over {} barrier operations; trace a smaller problem, "
                    "or group a raw trace with Accel-Sim's post-traces-processing",
                    kMostHeldEvents));
  }
}

// The same wait again, with next to nothing between, shows that the last one failed.
void LookAhead::note_wait(Warp& warp) {
  const Executed& executed = reader_.executed();
  const unsigned lane = lowest_bit(executed.mask);
  const SyncEvent wait{.kind = SyncEvent::Kind::wait,
                       .rank = static_cast<std::uint8_t>(reader_.block().rank),
                       .odd = (executed.end.last_register[lane] >> 31 & 1) != 0,
                       .where = offset_part(executed.addresses[lane])};
  if (warp.since_wait <= kLongestPoll && warp.last_wait == executed.op && warp.events.back().where == wait.where &&
      warp.events.back().odd == wait.odd) {
    ++warp.events.back().count;
  } else {
    warp.events.push_back(wait);
  }
  warp.last_wait = executed.op;
  warp.since_wait = 0;
}

void LookAhead::note_signals(std::vector<SyncEvent>& events) {
  const Executed& executed = reader_.executed();
  const MachineOpcode& meaning = reader_.instructions().meaning_of(executed.op);
  const MbarrierUse& use = meaning.mbarrier;
  const std::size_t first = events.size();
  const auto rank_at = [&](Address address) {
    return use.may_be_remote ? rank_part(address) : static_cast<std::uint8_t>(reader_.block().rank);
  };
  const auto add = [&](std::uint8_t rank, Address address, std::uint32_t arrivals, std::int32_t bytes) {
    const bool continues = events.size() > first;
    if (!continues || events.back().rank != rank || events.back().where != offset_part(address)) {
      events.push_back({.kind = use.drops ? SyncEvent::Kind::drop : SyncEvent::Kind::signal,
                        .rank = rank,
                        .continues = continues,
                        .where = offset_part(address)});
    }
    events.back().count += arrivals;
    events.back().bytes += bytes;
  };
  if (meaning.op.kind == OpClass::bulk_load) {
    const BulkCopy& copy = executed.copy;
    for_each_bit(copy.multicast != 0 ? copy.multicast : 1U << rank_at(copy.mbarrier), [&](unsigned rank) {
      add(static_cast<std::uint8_t>(rank), copy.mbarrier, 0, -static_cast<std::int32_t>(copy.bytes));
    });
    return;
  }
  for_each_bit(executed.mask, [&](unsigned lane) {
    const Address address = reader_.instructions().cluster_address(executed.addresses[lane]);
    const std::uint64_t value = executed.end.last_register[lane];
    add(rank_at(address), address, static_cast<std::uint32_t>(amount_of(use.arrivals, value)),
        amount_of(use.bytes, value));
  });
}

void LookAhead::play_clusters(bool at_end) {
  const ClusterSize& size = reader_.cluster_size();
  if (!at_end && !size.is_certain()) return;
  for (auto entry = clusters_.begin(); entry != clusters_.end();) {
    Cluster& cluster = entry->second;
    if (!at_end && cluster.ended_blocks < size.size().count()) {
      ++entry;
      continue;
    }
    std::vector<SyncWarp> warps;
    for (auto& [name, warp] : cluster.warps) {
      held_events_ -= warp.events.size() + kWarpAsEvents;
      warps.push_back({.rank = cluster.ranks[name.first], .events = std::move(warp.events), .phases = {}});
    }
    guesses_ += find_phases(warps);
    for (auto played = warps.begin(); const auto& named : cluster.warps) {
      if (!played->phases.empty()) phases_[named.first] = std::move(played->phases);
      ++played;
    }
    entry = clusters_.erase(entry);
  }
}

}  // namespace warpsim::formats::accelsim
