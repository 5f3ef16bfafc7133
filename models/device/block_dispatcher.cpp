#include "models/device/block_dispatcher.h"

#include <algorithm>
#include <utility>

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// clang-format off
const Param<double> kBlockCycles{{.key = "launch.block_cycles", .fallback = 2, .min = 0.01, .max = 100000,
    .unit = Unit::cycles, .doc = "Least time between two block starts on the whole chip."}};
const Param<unsigned> kSmBlockCycles{{.key = "launch.sm_block_cycles", .fallback = 30, .min = 0, .max = 100000,
    .unit = Unit::cycles, .doc = "Least time between two block starts on one SM."}};
const Param<double> kWarpCycles{{.key = "launch.sm_warp_cycles", .fallback = 8.5, .min = 0, .max = 10000,
    .unit = Unit::cycles, .doc = "Replaces launch.sm_block_cycles where this much for each warp of the earlier block is longer."}};
const Param<unsigned> kRefill{{.key = "launch.refill_cycles", .fallback = 300, .min = 1, .max = 100000,
    .unit = Unit::cycles, .doc = "From a block's end to the start of the block that takes its place."}};
// clang-format on

}  // namespace

BlockDispatcher::BlockDispatcher(const Config& config, const DeviceLimits& limits)
    : limits_(limits),
      refill_cycles_(config[kRefill]),
      sm_block_cycles_(config[kSmBlockCycles]),
      warp_cycles_(config[kWarpCycles]),
      block_ticks_(to_ticks(config[kBlockCycles])),
      rooms_(limits.sm_count) {
  for (unsigned sm = 0; sm < rooms_.size(); ++sm) rooms_[sm].gpc = gpc_of_sm(config, sm);
}

void BlockDispatcher::add(const Grid& grid, Cycle cycle) {
  if (grids_.empty()) not_before_ = cycle;
  apply_releases(not_before_);
  grids_.insert(std::ranges::upper_bound(grids_, grid.priority, {}, &Grid::priority), grid);
  offer_all();
}

void BlockDispatcher::release(const BlockEnd& end, const Occupancy& occupancy) {
  releases_.push_back(
      {end.cycle + refill_cycles_,
       end.sm,
       {1, end.launch->shape.warps_per_block(), occupancy.registers_per_block, occupancy.shared_per_block}});
  std::ranges::push_heap(releases_, std::greater<>());
}

void BlockDispatcher::apply_releases(Cycle until) {
  while (!releases_.empty() && releases_.front().cycle <= until) {
    std::ranges::pop_heap(releases_, std::greater<>());
    const auto& [cycle, sm, usage] = releases_.back();
    Usage& used = rooms_[sm].used;
    used = {used.blocks - 1, used.warps - usage.warps, used.registers - usage.registers, used.shared - usage.shared};
    offer(sm);
    releases_.pop_back();
  }
}

void BlockDispatcher::offer(unsigned sm) {
  if (!std::exchange(rooms_[sm].offered, true)) offers_.push_back(sm);
}

// Idle SMs come first, so that a launch on an idle GPU always starts the same way.
void BlockDispatcher::offer_all() {
  offers_.clear();
  for (unsigned sm = 0; sm < rooms_.size(); ++sm) {
    rooms_[sm].offered = true;
    offers_.push_back(sm);
  }
  std::ranges::stable_sort(offers_, {}, [&](unsigned sm) { return rooms_[sm].used.warps; });
}

void BlockDispatcher::dispatch(Cycle start, Cycle end, std::span<std::unique_ptr<Sm>> sms) {
  Cycle now = std::max(start, not_before_);
  while (!grids_.empty() && (now = std::max(now, port_.free_at())) < end) {
    apply_releases(now);
    if (offers_.empty()) {
      if (releases_.empty()) return;
      now = releases_.front().cycle;
      continue;
    }
    const unsigned sm = offers_.front();
    offers_.pop_front();
    rooms_[sm].offered = false;
    // A later grid gets an SM only once every earlier one that may use it has no blocks left.
    const auto grid =
        std::ranges::find_if(grids_, [&](const Grid& one) { return sm >= one.first_sm && sm < one.end_sm; });
    if (grid == grids_.end() || !fits(sm, *grid)) continue;
    if (grid->launch->shape.cluster.count() == 1) {
      chosen_.assign(1, sm);
      take(sm, *grid);
    } else if (!choose_cluster(rooms_[sm].gpc, *grid)) {
      continue;
    }
    start_blocks(*grid, now, sms);
    if (grid->next_block < grid->launch->shape.grid.count()) continue;
    grids_.erase(grid);
    if (!grids_.empty()) offer_all();
  }
}

Cycle BlockDispatcher::next_event() const {
  if (grids_.empty() || (offers_.empty() && releases_.empty())) return kNever;
  return std::max({not_before_, port_.free_at(), offers_.empty() ? releases_.front().cycle : 0});
}

bool BlockDispatcher::fits(unsigned sm, const Grid& grid) const {
  const auto& [used, carveout, gpc, offered, next_start] = rooms_[sm];
  const Occupancy& needs = grid.occupancy;
  if (used.blocks == 0) return true;
  // The carve-out changes only while the SM is empty.
  const unsigned warps = grid.launch->shape.warps_per_block();
  const unsigned warp_registers = needs.registers_per_block / warps;
  const unsigned usable_registers =
      limits_.registers_per_sm / limits_.sub_cores / warp_registers * warp_registers * limits_.sub_cores;
  return used.blocks < limits_.blocks_per_sm && used.warps + warps <= limits_.warps_per_sm &&
         used.registers + needs.registers_per_block <= usable_registers &&
         used.shared + needs.shared_per_block <= carveout;
}

void BlockDispatcher::take(unsigned sm, const Grid& grid) {
  Room& room = rooms_[sm];
  if (room.used.blocks++ == 0) room.carveout = grid.occupancy.carveout;
  room.used.warps += grid.launch->shape.warps_per_block();
  room.used.registers += grid.occupancy.registers_per_block;
  room.used.shared += grid.occupancy.shared_per_block;
}

// Takes room for a whole cluster on the GPC's emptiest SMs, or nothing.
bool BlockDispatcher::choose_cluster(unsigned gpc, const Grid& grid) {
  const auto members = std::ranges::equal_range(rooms_, gpc, {}, &Room::gpc);
  const std::vector<Room> before(members.begin(), members.end());
  const auto first = std::max(grid.first_sm, static_cast<unsigned>(members.begin() - rooms_.begin()));
  const auto end = std::min(grid.end_sm, static_cast<unsigned>(members.end() - rooms_.begin()));
  chosen_.clear();
  while (chosen_.size() < grid.launch->shape.cluster.count()) {
    unsigned best = end;
    for (unsigned sm = first; sm < end; ++sm) {
      if (fits(sm, grid) && (best == end || rooms_[sm].used.blocks < rooms_[best].used.blocks)) best = sm;
    }
    if (best == end) {
      std::ranges::copy(before, members.begin());
      return false;
    }
    take(best, grid);
    chosen_.push_back(best);
  }
  for (const unsigned sm : chosen_) {
    if (std::exchange(rooms_[sm].offered, false)) std::erase(offers_, sm);
  }
  return true;
}

void BlockDispatcher::start_blocks(Grid& grid, Cycle now, std::span<std::unique_ptr<Sm>> sms) {
  Launch& launch = *grid.launch;
  const auto blocks = static_cast<unsigned>(chosen_.size());
  const unsigned warps = launch.shape.warps_per_block();
  const std::shared_ptr<Cluster> cluster = blocks > 1 ? std::make_shared<Cluster>(blocks, blocks * warps) : nullptr;
  for (const unsigned sm : chosen_) {
    Room& room = rooms_[sm];
    BlockStart start{
        &launch, {grid.next_block++, sm, sm}, std::max(port_.reserve(now, block_ticks_), room.next_start), cluster};
    room.next_start = start.cycle + std::max(sm_block_cycles_, to_cycles(warp_cycles_ * warps));
    if (cluster) {
      start.place.domain =
          static_cast<unsigned>(std::ranges::lower_bound(rooms_, room.gpc, {}, &Room::gpc) - rooms_.begin());
      start.stream = launch.source->start_block(start.place);
    }
    sms[sm]->assign(std::move(start));
    offer(sm);
  }
}

}  // namespace warpsim
