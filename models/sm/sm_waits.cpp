// Ops that make a warp wait for other warps or for asynchronous work.
#include <fmt/format.h>

#include <utility>

#include "models/sm/sm.h"

namespace warpsim {
namespace {

constexpr Ticks kArrivalTicks = 2 * kTicksPerCycle;  // the barrier unit takes one warp at a time
constexpr Cycle kLongestSleepNs = 1000000;           // the instruction's own limit

Cluster& cluster_of(Block& block) {
  if (!block.cluster) block.cluster = std::make_shared<Cluster>(1, block.live_warps);
  return *block.cluster;
}

AsyncGroups& groups_of(Warp& warp, const Op& op) { return warp.groups[op.detail % warp.groups.size()]; }

}  // namespace

void Sm::issue_synchronisation(Warp& warp, const Op& op) {
  if (warp.mask_of(op) == 0) return;
  const Record* record = warp.records_of(op);
  const bool takes_part = record == nullptr || record->mask != 0;
  if (!takes_part) return;
  switch (op.kind) {
    case OpClass::commit_group:
      return groups_of(warp, op).commit();
    case OpClass::wait_group:
      return hold(warp, op, Hold::group, Stall::async_wait);
    case OpClass::cluster_arrive:
      warp.cluster_round = cluster_of(*warp.block).arrive(now_);
      signalled_ = true;
      return;
    case OpClass::cluster_wait:
      return hold(warp, op, Hold::cluster, Stall::barrier);
    case OpClass::signal:
      if (record == nullptr) return;
      if (op.detail == 0) return signal(*warp.block, record->base, record->mask, now_);
      warp.copy_signals.push_back({warp.groups[static_cast<unsigned>(AsyncQueue::copy)].mark(), *record});
      return send_copy_signals(warp);
    case OpClass::wait_signals:
      return hold(warp, op, Hold::signals, Stall::async_wait);
    case OpClass::sleep: {
      const auto nanoseconds = static_cast<double>(record != nullptr ? std::min(record->base, kLongestSleepNs) : 0);
      return hold(warp, op, Hold::time, Stall::sleep, now_ + to_cycles(nanoseconds * cycles_per_ns_));
    }
    default:
      return arrive(warp, op);
  }
}

void Sm::hold(Warp& warp, const Op& op, Hold kind, Stall reason, Cycle until) {
  warp.hold = kind;
  warp.held_by = &op;
  warp.reason = reason;
  warp.hold_until = until;
}

// Returns whether the warp can go on at once. Otherwise it sleeps until the hold ends, or parks until that is known.
bool Sm::end_hold(Warp& warp) {
  const Op& op = *warp.held_by;
  const Cycle end = hold_ends(warp);
  if (end >= kNever) {
    if (warp.hold == Hold::signals || warp.hold == Hold::cluster) {
      poll(warp, op.site, warp.reason);
    } else {
      park(warp, op.site, warp.reason);
    }
    return false;
  }
  warp.hold = Hold::none;
  charge(warp, op.site, warp.reason, end);
  // The next step is fetched only then, since it may read the clock or what other warps wrote.
  if (warp.op != warp.end || warp.accounted <= now_ + 1) return true;
  sub_cores_[warp.sub_core].resume_at(warp.slot, warp.accounted);
  return false;
}

Cycle Sm::hold_ends(Warp& warp) {
  const Op& op = *warp.held_by;
  switch (warp.hold) {
    case Hold::group:
      return groups_of(warp, op).done_but(op.amount);
    case Hold::cluster:
      return cluster_of(*warp.block).released_at(warp.cluster_round) + cluster_barrier_latency_;
    case Hold::signals: {
      const Record* wait = warp.records_of(op);
      const Cycle signalled =
          wait == nullptr || wait->stride <= 0
              ? 0
              : cluster_of(*warp.block)
                    .signalled_at(warp.block->rank, wait->base, static_cast<std::uint32_t>(wait->stride));
      return std::max(signalled, warp.last_issue) + mbarrier_latency_;
    }
    default:
      return warp.hold_until;
  }
}

void Sm::arrive(Warp& warp, const Op& op) {
  const Record* record = warp.records_of(op);
  const auto number = static_cast<unsigned>(record != nullptr ? record->base % kBarriers : 0);
  Block& block = *warp.block;
  Block::Barrier& barrier = block.barriers[number];
  block.barriers_in_use |= 1U << number;
  ++barrier.arrived;
  barrier.expected = record != nullptr ? divide_up(static_cast<unsigned>(record->stride), kWarpSize) : 0;
  if (op.kind == OpClass::barrier) {
    barrier.waiting |= std::uint64_t{1} << warp.index;
    hold(warp, op, Hold::time, Stall::barrier);
  }
  release_if_complete(block, number, barrier_port_.reserve(now_, kArrivalTicks));
}

void Sm::release_if_complete(Block& block, unsigned number, Cycle cycle) {
  Block::Barrier& barrier = block.barriers[number];
  barrier.latest = std::max(barrier.latest, cycle);
  if (barrier.arrived < (barrier.expected != 0 ? barrier.expected : block.live_warps)) return;
  const Block::Barrier complete = std::exchange(barrier, {});
  block.barriers_in_use &= ~(1U << number);
  for_each_bit(complete.waiting, [&](unsigned index) {
    Warp& waiter = *block.warps[index];
    waiter.hold_until = std::max(complete.latest + barrier_latency_, now_ + 2);
    if (waiter.parked) resume(waiter);
  });
}

void Sm::signal(Block& block, std::uint64_t key, std::uint32_t ranks, Cycle cycle) {
  for_each_bit(ranks, [&](unsigned rank) { cluster_of(block).signal(rank, key, cycle); });
  signalled_ = true;
}

// Sends the signals whose earlier asynchronous copies all have a known end.
void Sm::send_copy_signals(Warp& warp) {
  const AsyncGroups& copies = warp.groups[static_cast<unsigned>(AsyncQueue::copy)];
  std::erase_if(warp.copy_signals, [&](const Warp::CopySignal& waiting) {
    const Cycle done = copies.done_at(waiting.mark);
    if (done != kNever) signal(*warp.block, waiting.record.base, waiting.record.mask, std::max(done, now_));
    return done != kNever;
  });
}

std::vector<std::string> Sm::describe_waits() const {
  std::vector<std::string> lines;
  for (const Warp& warp : warps_) {
    if (warp.block == nullptr) continue;
    const Launch& launch = *warp.block->launch;
    std::string what = warp.hold == Hold::none ? warp.block->stream->describe_wait(warp.index) : "";
    if (what.empty()) {
      const Site& site = launch.source->sites()[warp.site];
      const char* awaited = warp.hold == Hold::signals   ? "an mbarrier that too few signal"
                            : warp.hold == Hold::cluster ? "the rest of its cluster"
                                                         : "warps that do not reach the barrier";
      what = fmt::format("waits at line {} ({}) for {}", site.line, site.text, awaited);
    }
    lines.push_back(fmt::format("{}, block {} on SM {}, warp {}: {}", launch.shape.kernel, warp.block->place.index,
                                number_, warp.index, what));
  }
  return lines;
}

}  // namespace warpsim
