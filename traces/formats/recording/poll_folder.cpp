#include "traces/formats/recording/poll_folder.h"

#include <algorithm>

namespace warpsim::formats {
namespace {

// By address, since the same access can be written with different strides.
bool same_record(const Record& a, const Address* a_lists, const Record& b, const Address* b_lists) {
  if (a.shape > Shape::listed || b.shape > Shape::listed) return a == b;
  bool equal = a.mask == b.mask && a.space == b.space;
  for_each_bit(a.mask & b.mask, [&](unsigned lane) { equal &= a.address(lane, a_lists) == b.address(lane, b_lists); });
  return equal;
}

bool same(const ptx::WarpChunk& a, const ptx::WarpChunk& b) {
  const auto same_visit = [](const Visit& x, const Visit& y) { return x.segment == y.segment && x.mask == y.mask; };
  return std::ranges::equal(a.visits, b.visits, same_visit) &&
         std::ranges::equal(a.records, b.records, [&](const Record& x, const Record& y) {
           return same_record(x, a.lists.data(), y, b.lists.data());
         });
}

}  // namespace

void copy_visit(const Visit& visit, std::uint32_t records, const ptx::WarpChunk& from, ptx::WarpChunk& to) {
  to.visits.push_back({visit.segment, visit.mask, static_cast<std::uint32_t>(to.records.size())});
  for (const Record& record : std::span(from.records).subspan(visit.first_record, visit.mask == 0 ? 0 : records)) {
    to.records.push_back(record);
    if (!record.uses_list()) continue;
    to.records.back().base = to.lists.size();
    const bool by_lane = record.shape == Shape::listed;
    for (unsigned i = 0; i < (by_lane ? kWarpSize : 2U * record.stride); ++i) {
      to.lists.push_back(by_lane && (record.mask >> i & 1) == 0 ? 0 : from.lists[record.list_index() + i]);
    }
  }
}

void PollFolder::add(const Visit& visit, const ptx::WarpChunk& chunk) {
  settle_poll();
  const Role& role = roles_.of_run[visit.segment];
  const ptx::Segment& segment = program_.segments[visit.segment];
  const auto records = std::span(chunk.records).subspan(visit.first_record, segment.records);
  if (!records.empty() && role.polls(records.front())) {
    copy_visit(visit, segment.records, chunk, new_poll_);
    swap_ = segment.awaits ? counts_.swap(role, records.front(), chunk.lists.data(), Swap::Claim::none) : nullptr;
    if (!segment.awaits) settle_poll();
  } else if (tries_ && role.quiet && since_poll_.visits.size() < kMaxRetryVisits) {
    copy_visit(visit, segment.records, chunk, since_poll_);
  } else {
    flush();
    encoder_.add(visit, chunk);
  }
  counts_.count(role, records, chunk.lists.data());
}

void PollFolder::finish() {
  settle_poll();
  flush();
}

void PollFolder::settle_poll() {
  if (new_poll_.visits.empty()) return;
  LaneCounts seen = counts_.seen(new_poll_.records.front(), new_poll_.lists.data());
  if (swap_) seen[lowest_bit(new_poll_.records.front().mask)] = swap_->seen;
  if (tries_ && continues(*tries_)) {
    tries_->repeats = seen == tries_->wait.writes ? tries_->repeats + 1 : 0;
    tries_->wait = {seen, std::exchange(since_poll_, {})};
  } else {
    flush();
    Tries& tries = tries_.emplace(Tries{new_poll_, {.writes = seen}});
    if (loops_on_itself(new_poll_.visits.front().segment)) tries.wait.retry.emplace();
  }
  new_poll_.clear();
}

bool PollFolder::continues(const Tries& tries) const {
  if (!same(new_poll_, tries.poll)) return false;
  if (tries.wait.retry) return same(since_poll_, *tries.wait.retry);
  const Role& role = roles_.of_run[tries.poll.visits.front().segment];
  return role.quiet && steered_by_poll(role, since_poll_.visits, roles_);
}

// Such a loop is known even to a warp whose first try succeeded.
bool PollFolder::loops_on_itself(std::uint32_t segment) const {
  const Role& role = roles_.of_run[segment];
  return std::ranges::count(program_.segments[segment].targets, segment) != 0 && role.quiet &&
         steered_by_poll(role, {}, roles_);
}

void PollFolder::add_turns(const Tries& tries) {
  const Record& poll = tries.poll.records.front();
  const Role& role = roles_.of_run[tries.poll.visits.front().segment];
  if (!role.swaps || poll.space != Space::global) return;
  const bool may_be_lock = role.may_lock && count_bits(poll.mask) == 1 && tries.repeats == 0;
  for_each_bit(poll.mask, [&](unsigned lane) {
    turns_.push_back({poll.address(lane, tries.poll.lists.data()), tries.wait.writes[lane], may_be_lock});
  });
}

void PollFolder::flush() {
  if (!tries_) return;
  add_turns(*tries_);
  const Wait& wait = tries_->wait;
  if (wait.writes != LaneCounts{}) encoder_.add(wait);
  encoder_.add(tries_->poll);
  for (std::uint64_t i = 0; wait.retry && i < tries_->repeats; ++i) {
    encoder_.add(*wait.retry);
    encoder_.add(tries_->poll);
  }
  encoder_.add(since_poll_);
  since_poll_.clear();
  tries_.reset();
}

}  // namespace warpsim::formats
