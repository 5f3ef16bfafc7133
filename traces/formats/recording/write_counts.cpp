#include "traces/formats/recording/write_counts.h"

namespace warpsim::formats {
namespace {

// Keeps memory flat. Further addresses are not counted, so nothing waits on them.
constexpr std::size_t kMostAddresses = 1 << 20;

bool has_lane_addresses(const Record& record) {
  return record.shape == Shape::strided || record.shape == Shape::listed;
}

std::uint32_t count_in(const std::unordered_map<Address, std::uint32_t>& counts, Address address) {
  const auto found = counts.find(address);
  return found == counts.end() ? 0 : found->second;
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
    for_each_bit(record.mask, [&](unsigned lane) {
      add(record.space, record.address(lane, lists), 1, role.effects[i] == Effect::signal);
    });
  }
}

void WriteCounts::View::add(Space space, Address address, std::uint32_t writes, bool at_once) {
  if (space == Space::shared) {
    shared_[address] += writes;
    return;
  }
  if (at_once) domain_.stores[address] += writes;
  domain_.events.push_back({address, writes});
}

std::shared_ptr<const Swap> WriteCounts::View::swap(const Role& role, const Record& poll, const Address* lists,
                                                    Swap::Claim claim) {
  if (!role.swaps || poll.space != Space::global || !has_lane_addresses(poll) || count_bits(poll.mask) != 1)
    return nullptr;
  const Address address = poll.address(lowest_bit(poll.mask), lists);
  return domain_.events.emplace_back(Event{address, 0, std::make_shared<Swap>(Swap{address, claim})}).swap;
}

std::uint32_t WriteCounts::View::seen_at(Space space, Address address) const {
  return space == Space::shared ? count_in(shared_, address)
                                : counts_.committed(address) + count_in(domain_.stores, address);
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
    if (seen < writes[lane]) add(poll.space, address, writes[lane] - seen, true);
  });
}

std::uint32_t WriteCounts::committed(Address address) const { return count_in(committed_, address); }

void WriteCounts::settle(Swap& swap) {
  swap.seen = committed(swap.address);
  if (swap.claim == Swap::Claim::none || (claims_.size() >= kMostAddresses && !claims_.contains(swap.address))) {
    swap.won = true;
    return;
  }
  std::uint32_t& claims = claims_[swap.address];
  swap.won = swap.claim == Swap::Claim::always || swap.seen >= claims;
  if (swap.won) ++claims;
}

void WriteCounts::end_window() {
  const bool full = committed_.size() >= kMostAddresses;
  for (Domain& domain : domains_) {
    for (const Event& event : domain.events) {
      if (event.swap) {
        settle(*event.swap);
      } else if (!full || committed_.contains(event.address)) {
        committed_[event.address] += event.writes;
      }
    }
    domain.events.clear();
    if (!domain.stores.empty()) domain.stores.clear();
  }
}

}  // namespace warpsim::formats
