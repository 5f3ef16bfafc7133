#include "traces/ptx/lowering/retries.h"

#include <algorithm>

namespace warpsim::ptx {
namespace {

constexpr std::size_t kMostVisits = 256;  // Op::visit is a byte

// All but the first lane of each address.
LaneMask losers(const Record& record, const Address* lists) {
  LaneMask lost = 0;
  for_each_bit(record.mask, [&](unsigned lane) {
    const Address address = record.address(lane, lists);
    for_each_bit(record.mask & ~lost & ((1U << lane) - 1), [&](unsigned other) {
      if (record.address(other, lists) == address) lost |= 1U << lane;
    });
  });
  return lost;
}

void add_retries(std::span<const Op> loop, WarpChunk& chunk, std::vector<Visit>& visits, std::vector<Op>& ops) {
  const Op& swap = *std::find_if(loop.begin(), loop.end(), [](const Op& op) { return op.kind == OpClass::atomic; });
  if (visits[swap.visit].mask == 0) return;
  Record record = chunk.records[visits[swap.visit].first_record + swap.record];
  for (record.mask = losers(record, chunk.lists.data()); record.mask != 0 && visits.size() < kMostVisits;
       record.mask = losers(record, chunk.lists.data())) {
    ops.back().detail = 1;  // the branch is taken
    for (Op op : loop) {
      op.visit = static_cast<std::uint8_t>(visits.size());
      if (op.record != kNoRecord) op.record = 0;
      ops.push_back(op);
    }
    visits.push_back({.mask = record.mask, .first_record = static_cast<std::uint32_t>(chunk.records.size())});
    chunk.records.push_back(record);
  }
}

}  // namespace

void repeat_swap_loops(const Region& region, WarpChunk& chunk, std::vector<Visit>& visits, std::vector<Op>& ops) {
  const std::span<const Op> all = region.ops;
  ops.clear();
  for (std::size_t done = 0; const Region::SwapLoop& loop : region.swap_loops) {
    ops.insert(ops.end(), all.data() + done, all.data() + loop.end);
    add_retries(all.subspan(loop.first, loop.end - loop.first), chunk, visits, ops);
    done = loop.end;
  }
  ops.insert(ops.end(), all.data() + region.swap_loops.back().end, all.data() + all.size());
}

}  // namespace warpsim::ptx
