// The tags of one sectored, set-associative cache.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/core/arithmetic.h"
#include "models/core/host/byte_lanes.h"
#include "models/core/host/host_cache.h"
#include "models/memory/cache_line.h"
#include "models/memory/policies/lru.h"
#include "models/memory/replacement_policy.h"

namespace warpsim {

inline constexpr unsigned kMaxWays = 64;

class TagArray {
 public:
  // A line's address, and the set that it belongs in.
  struct Place {
    Address line;
    unsigned set;
  };

  // `key` is the config key that named the policy, for messages.
  TagArray(const Config& config, std::string_view policy, std::string_view key, unsigned sets, unsigned ways);

  [[nodiscard]] unsigned sets() const { return static_cast<unsigned>(sets_.value()); }
  // `number` counts the lines that this cache can hold, so that neighbours fall in different sets.
  [[nodiscard]] unsigned set_of(std::uint64_t number) const { return deal(number, sets_).bin; }
  // The place of a line in the array, below sets x ways.
  [[nodiscard]] std::size_t index_of(const CacheLine& line) const {
    return static_cast<std::size_t>(&line - lines_.get());
  }

  // Null if the line is absent. `find` tells the replacement policy of a hit, and `peek` does not.
  [[nodiscard]] CacheLine* peek(Place place) const { return search(place).line; }
  CacheLine* find(Place place, const Request& request, Eviction eviction = Eviction::normal) {
    const auto [line, way] = search(place);
    if (line == nullptr) return nullptr;
    line->reused = true;
    policy_->request_ = &request;
    with_policy([&, way = way](auto& policy) { policy.on_hit(place.set, way); });
    if (eviction != Eviction::normal) [[unlikely]]
      set_eviction(place.set, way, eviction);
    return line;
  }

  // Adds the absent line, with no sector valid. Calls `evict` with the line that makes room, if one has to.
  template <typename Evict>
  CacheLine& insert(Place place, const Request& request, Counters& counters, Eviction eviction, const Evict& evict) {
    policy_->request_ = &request;
    std::uint8_t* const marks = marks_of(place.set);
    const std::uint64_t empty = find_bytes(marks, ways_, kEmpty) & all_ways_;
    const unsigned way = empty != 0 ? lowest_bit(empty) : victim(place.set, counters);
    CacheLine& line = line_at(place.set, way);
    if (empty == 0) evict(line);
    with_policy([&](auto& policy) { policy.on_fill(place.set, way, place.line); });
    if (eviction != Eviction::normal || !evictions_.empty()) [[unlikely]]
      set_eviction(place.set, way, eviction);
    marks[way] = static_cast<std::uint8_t>(mark_of(place.line));
    is_clear_ = false;
    line.assign(place.line, request);
    return line;
  }
  // For a cache that need not know what it loses.
  CacheLine& insert(Place place, const Request& request, Counters& counters) {
    return insert(place, request, counters, Eviction::normal, [](const CacheLine&) {});
  }

  void erase(Place place) {
    if (const auto [line, way] = search(place); line != nullptr) marks_of(place.set)[way] = kEmpty;
  }
  void clear();
  // How many ways of a set may hold lines that are hinted as evict-last.
  // As on a card, it is three quarters at most.
  void limit_kept_ways(std::uint64_t ways) {
    kept_ways_ = static_cast<unsigned>(least<std::uint64_t>(ways, ways_ * 3 / 4));
  }
  void forget_hints() { evictions_.clear(); }

  void warm_host_cache(unsigned set) const { warpsim::warm_host_cache(marks_of(set)); }
  // Once the set's marks are there: the line that `find` will read, or that `insert` is likely to replace.
  void warm_host_cache(Place place) const {
    std::uint64_t ways = find_bytes(marks_of(place.set), ways_, mark_of(place.line));
    if (ways == 0) ways = find_bytes(marks_of(place.set), ways_, kEmpty) & all_ways_;
    const unsigned way = ways != 0 ? lowest_bit(ways) : lru_ != nullptr ? lru_->oldest(place.set) : 0;
    warpsim::warm_host_cache(&line_at(place.set, way));
  }
  void warm_host_cache() const { fill_host_cache(directory_.get(), sets() * set_bytes_); }

 private:
  static constexpr std::uint8_t kEmpty = 0;
  struct Found {
    CacheLine* line;
    unsigned way;
  };
  struct alignas(kHostLineBytes) HostLine {
    std::array<std::uint8_t, kHostLineBytes> bytes;
  };
  // A bit for each way of a set.
  struct HintedWays {
    std::uint64_t first = 0, last = 0;
  };

  // A mark is a byte of a tag's hash. A search compares all of a set's at once, and then reads only lines that match.
  static unsigned mark_of(Address line) {
    const auto mark = static_cast<unsigned>(line * 0x9e3779b97f4a7c15 >> 56);
    return mark + (mark == kEmpty ? 1 : 0);
  }
  [[nodiscard]] std::uint8_t* marks_of(unsigned set) const {
    return reinterpret_cast<std::uint8_t*>(directory_.get()) + set * set_bytes_;
  }
  // Way by way, so that lines that are filled together lie together in the host's memory.
  [[nodiscard]] CacheLine& line_at(unsigned set, unsigned way) const { return lines_[way * sets_.value() + set]; }
  [[nodiscard]] Found search(Place place) const {
    for (auto ways = find_bytes(marks_of(place.set), ways_, mark_of(place.line)); ways != 0; ways &= ways - 1) {
      CacheLine& candidate = line_at(place.set, lowest_bit(ways));
      if (candidate.address() == place.line) [[likely]]
        return {&candidate, lowest_bit(ways)};
    }
    return {nullptr, 0};
  }
  // The compiler sees through the calls to the default policy, as its class is final.
  template <typename Call>
  void with_policy(const Call& call) {
    lru_ != nullptr ? call(*lru_) : call(*policy_);
  }
  unsigned victim(unsigned set, Counters& counters) {
    return evictions_.empty() ? ask_for_victim(set, counters) : hinted_victim(set, counters);
  }
  unsigned ask_for_victim(unsigned set, Counters& counters) {
    unsigned way = 0;
    with_policy([&](auto& policy) { way = policy.victim(set, counters); });
    if (way >= ways_) refuse_victim(way);
    return way;
  }
  unsigned hinted_victim(unsigned set, Counters& counters);
  void set_eviction(unsigned set, unsigned way, Eviction eviction);
  [[noreturn]] void refuse_victim(unsigned way) const;

  Divisor sets_;
  unsigned ways_, kept_ways_;
  std::uint64_t all_ways_;
  std::size_t set_bytes_;
  std::unique_ptr<HostLine[]> directory_;  // for each set the marks, and then the policy's bytes
  std::unique_ptr<CacheLine[]> lines_;     // left untouched until filled
  std::unique_ptr<ReplacementPolicy> policy_;
  Lru* lru_;                           // the policy, if it is that one
  std::vector<HintedWays> evictions_;  // by set; empty until the first hint
  bool is_clear_ = true;
  std::string_view key_;
};

}  // namespace warpsim
