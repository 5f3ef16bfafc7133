#include "traces/exec/memory/device_heap.h"

#include <algorithm>

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kAlignment = 16;

}  // namespace

DeviceHeap::DeviceHeap(Address base, std::uint64_t bytes) {
  if (bytes >= kAlignment) free_[base] = bytes / kAlignment * kAlignment;
}

Address DeviceHeap::allocate(std::uint64_t bytes) {
  const auto fit = std::ranges::find_if(free_, [&](const auto& range) { return range.second >= bytes; });
  if (fit == free_.end()) return 0;
  const auto [address, available] = *fit;
  const std::uint64_t taken = std::max(round_up(bytes, kAlignment), kAlignment);
  free_.erase(fit);
  if (available > taken) free_[address + taken] = available - taken;
  used_[address] = taken;
  return address;
}

bool DeviceHeap::free(Address address) {
  auto node = used_.extract(address);
  if (node.empty()) return false;
  const auto freed = free_.insert(std::move(node)).position;
  const auto join_with_next = [&](auto range) {
    const auto next = std::next(range);
    if (next == free_.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    free_.erase(next);
  };
  join_with_next(freed);
  if (freed != free_.begin()) join_with_next(std::prev(freed));
  return true;
}

}  // namespace warpsim::exec
