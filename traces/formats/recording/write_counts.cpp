#include "traces/formats/recording/write_counts.h"

namespace warpsim::formats {
namespace {

// Keeps memory flat. Further addresses are not counted, so nothing waits on them.
constexpr std::size_t kMostAddresses = 1 << 20;

bool has_lane_addresses(const Record& record) {
  return record.shape == Shape::strided || record.shape == Shape::listed;
}

}  // namespace

void WriteCounts::View::count(const Role& role, std::span<const Record> records, const Address* lists) {
  const Roles& roles = counts_.roles_;
  if (!role.signals || !roles.polls()) return;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i];
    const bool watched =
        record.space == Space::global ? roles.polls_global : record.space == Space::shared && roles.polls_shared;
    if (role.effects[i] < Effect::signal || !watched || !has_lane_addresses(record)) continue;
    Counts& counts = record.space == Space::shared       ? shared_
                     : role.effects[i] == Effect::signal ? domain_.stores
                                                         : domain_.updates;
    for_each_bit(record.mask, [&](unsigned lane) { ++counts[record.address(lane, lists)]; });
  }
}

std::uint32_t WriteCounts::View::seen_at(Space space, Address address) const {
  const auto in = [address](const Counts& counts) {
    const auto found = counts.find(address);
    return found == counts.end() ? 0 : found->second;
  };
  return space == Space::shared ? in(shared_) : in(counts_.committed_) + in(domain_.stores);
}

LaneCounts WriteCounts::View::seen(const Record& poll, const Address* lists) const {
  LaneCounts writes{};
  if (!has_lane_addresses(poll)) return writes;
  for_each_bit(poll.mask, [&](unsigned lane) { writes[lane] = seen_at(poll.space, poll.address(lane, lists)); });
  return writes;
}

void WriteCounts::View::grant(const Record& poll, const Address* lists, const LaneCounts& writes) {
  if (!has_lane_addresses(poll)) return;
  for_each_bit(poll.mask, [&](unsigned lane) {
    const Address address = poll.address(lane, lists);
    const std::uint32_t seen = seen_at(poll.space, address);
    if (seen < writes[lane]) (poll.space == Space::shared ? shared_ : domain_.stores)[address] += writes[lane] - seen;
  });
}

void WriteCounts::end_window() {
  const bool full = committed_.size() >= kMostAddresses;
  for (Domain& domain : domains_) {
    for (Counts* window : {&domain.stores, &domain.updates}) {
      if (window->empty()) continue;
      for (const auto& [address, writes] : *window) {
        if (!full || committed_.contains(address)) committed_[address] += writes;
      }
      window->clear();
    }
  }
}

}  // namespace warpsim::formats
