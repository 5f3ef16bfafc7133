#include "models/memory/tag_array.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

namespace warpsim {

TagArray::TagArray(const Config& config, std::string_view policy, std::string_view key, unsigned sets, unsigned ways)
    : sets_(sets),
      ways_(ways),
      kept_ways_(ways * 3 / 4),
      all_ways_(~std::uint64_t{0} >> (kMaxWays - ways)),
      set_bytes_(2 * std::size_t{round_up(ways, kByteLanes)}),
      directory_(std::make_unique<HostLine[]>(divide_up(sets * set_bytes_, kHostLineBytes))),
      lines_(new CacheLine[std::size_t{sets} * ways]),
      policy_(make_policy<ReplacementPolicy>(policy, {config, sets, ways, {marks_of(0) + set_bytes_ / 2, set_bytes_}})),
      lru_(dynamic_cast<Lru*>(policy_.get())),
      key_(key) {}

void TagArray::clear() {
  if (std::exchange(is_clear_, true)) return;
  for (unsigned set = 0; set < sets(); ++set) {
    for (unsigned first = 0; first < ways_; first += kByteLanes) store_lanes(marks_of(set) + first, all_lanes(kEmpty));
  }
  evictions_.clear();
}

// A line that is to be evicted last gets another chance, as if it had just been used.
[[gnu::noinline]] unsigned TagArray::hinted_victim(unsigned set, Counters& counters) {
  const HintedWays hinted = evictions_[set];
  if (hinted.first != 0) return lowest_bit(hinted.first);
  for (int chances = std::popcount(hinted.last); chances >= 0; --chances) {
    const unsigned way = ask_for_victim(set, counters);
    if ((hinted.last >> way & 1) == 0 || hinted.last == all_ways_) return way;
    policy_->on_hit(set, way);
  }
  return lowest_bit(~hinted.last);
}

[[gnu::noinline]] void TagArray::set_eviction(unsigned set, unsigned way, Eviction eviction) {
  evictions_.resize(sets());
  HintedWays& hinted = evictions_[set];
  const std::uint64_t bit = std::uint64_t{1} << way;
  hinted = {hinted.first & ~bit, hinted.last & ~bit};
  if (eviction == Eviction::first) hinted.first |= bit;
  if (eviction != Eviction::last || kept_ways_ == 0) return;
  // Kept lines compete among themselves: once their ways are full, the next one along becomes normal.
  while (std::cmp_greater_equal(std::popcount(hinted.last), kept_ways_)) {
    const std::uint64_t later = hinted.last & ~(bit - 1);
    hinted.last &= ~(std::uint64_t{1} << lowest_bit(later != 0 ? later : hinted.last));
  }
  hinted.last |= bit;
}

void TagArray::refuse_victim(unsigned way) const { refuse_answer(key_, "victim", way, ways_); }

}  // namespace warpsim
