// The tags of one sectored, set-associative cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/core/arithmetic.h"
#include "models/core/host_cache.h"
#include "models/memory/recency_order.h"
#include "models/memory/replacement_policy.h"
#include "models/memory/request.h"

namespace warpsim {

// Packed into 16 bytes, as a large L2 has hundreds of thousands.
struct CacheLine {
  static constexpr std::uint64_t kTagMask = (std::uint64_t{1} << 48) - 1;
  static constexpr std::uint64_t kTimeMask = (std::uint64_t{1} << 44) - 1;

  std::uint64_t tag : 48;  // the line's address in sectors
  std::uint64_t valid : 8;
  std::uint64_t dirty : 8;
  std::uint64_t ready : 44;    // when the sectors in `filling` arrive
  std::uint64_t written : 12;  // bytes written into dirty sectors that are not yet valid
  std::uint64_t filling : 8;   // valid sectors that may still be on their way

  // A line whose `sectors` arrive at `ready`.
  static CacheLine of(Address line, SectorMask sectors = 0, Cycle ready = 0) {
    return {.tag = line >> kSectorShift & kTagMask,
            .valid = sectors,
            .ready = ready & kTimeMask,
            .filling = ready != 0 ? sectors : SectorMask{0}};
  }
  [[nodiscard]] Address address() const { return Address{tag} << kSectorShift; }
  void set_ready(Cycle cycle) { ready = cycle & kTimeMask; }
  void set_valid(unsigned sectors) { valid = sectors & 0xffU; }
  void set_dirty(unsigned sectors) { dirty = sectors & 0xffU; }
  // Notes that `sectors` are on their way too, and that all will be here at `cycle`.
  void fill(unsigned sectors, Cycle now, Cycle cycle) {
    const unsigned coming = (ready > now ? filling : 0U) | sectors;
    set_ready(cycle);  // first, as the host stalls on reading a word just after a write to part of it
    filling = coming & 0xffU;
    set_valid(valid | sectors);
  }
};

inline constexpr unsigned kMaxWays = 64;

class TagArray {
 public:
  TagArray(const Config& config, std::string_view policy, unsigned sets, unsigned ways);

  [[nodiscard]] unsigned sets() const { return static_cast<unsigned>(sets_.value()); }
  // `number` counts the lines that this cache can hold, so that neighbours fall in different sets.
  [[nodiscard]] unsigned set_of(std::uint64_t number) const { return deal(number, sets_).bin; }

  // Null if the line is absent. `find` tells the replacement policy, `peek` does not.
  CacheLine* peek(unsigned set, Address line) { return locate(set, line).line; }
  [[gnu::always_inline]] CacheLine* find(unsigned set, Address line) {
    const auto [found, way] = locate(set, line);
    if (found == nullptr) return nullptr;
    policy_ != nullptr ? policy_->on_hit(set, way) : make_newest(ranks_of(set), stride_, way);
    return found;
  }
  // Adds an absent line, whose `sectors` arrive at `ready`. `evicted` gets the line that it replaces, if there is one.
  [[gnu::always_inline]] CacheLine* insert(unsigned set, Address line, Counters& counters, SectorMask sectors = 0,
                                           Cycle ready = 0, CacheLine* evicted = nullptr) {
    std::uint8_t* const marks = marks_of(set);
    const unsigned stride = stride_;
    const std::uint8_t mark = mark_of(line);
    const bool has_policy = policy_ != nullptr;
    const unsigned way = has_policy ? fill_by_policy(set, line, counters) : oldest(set);
    CacheLine& place = line_at(set, way);
    if (evicted != nullptr && marks[way] != kEmpty) *evicted = place;
    place = CacheLine::of(line, sectors, ready);
    used_ = true;
    if (!has_policy) make_newest(marks + stride, stride, way);
    marks[way] = mark;
    return &place;
  }
  void erase(unsigned set, Address line) {
    if (const auto [found, way] = locate(set, line); found != nullptr) make_empty(set, way);
  }
  void clear();

  // Into the host's cache: what any look-up reads, and once that is there, what one for this line reads next.
  void prefetch_set(unsigned set) { prefetch_soon(marks_of(set)); }
  void prefetch_sets() { prefetch(directory_.data(), directory_.size() * kHostLineBytes); }
  [[gnu::always_inline]] void prefetch_line(unsigned set, Address line) {
    const std::uint64_t matches = find_bytes(marks_of(set), stride_, mark_of(line));
    const std::uint64_t victim = find_bytes(ranks_of(set), stride_, ways_ - 1);
    prefetch_soon(&line_at(set, lowest_bit(matches | (victim & all_if(matches == 0)))));
  }

 private:
  static constexpr std::uint8_t kEmpty = 0;
  struct Place {
    CacheLine* line;
    unsigned way;
  };
  struct alignas(kHostLineBytes) HostLine {
    std::array<std::uint8_t, kHostLineBytes> bytes;
  };

  static std::uint64_t all_if(bool condition) { return 0 - static_cast<std::uint64_t>(condition); }
  static std::uint8_t mark_of(Address line) {
    const auto mark = static_cast<unsigned>(line * 0x9e3779b97f4a7c15 >> 56);
    return static_cast<std::uint8_t>(mark + (mark == kEmpty ? 1 : 0));
  }
  std::uint8_t* marks_of(unsigned set) {
    return reinterpret_cast<std::uint8_t*>(directory_.data()) + std::size_t{set} * 2 * stride_;
  }
  std::uint8_t* ranks_of(unsigned set) { return marks_of(set) + stride_; }
  unsigned oldest(unsigned set) { return lowest_bit(find_bytes(ranks_of(set), stride_, ways_ - 1)); }
  unsigned fill_by_policy(unsigned set, Address line, Counters& counters);
  void make_empty(unsigned set, unsigned way);
  // Way by way, so that lines that are filled together lie together.
  CacheLine& line_at(unsigned set, unsigned way) { return lines_[way * sets_.value() + set]; }
  [[gnu::always_inline]] Place locate(unsigned set, Address line) {
    for (auto ways = find_bytes(marks_of(set), stride_, mark_of(line)); ways != 0; ways &= ways - 1) {
      CacheLine& candidate = line_at(set, lowest_bit(ways));
      if (candidate.tag == line >> kSectorShift) [[likely]]
        return {&candidate, lowest_bit(ways)};
    }
    return {nullptr, 0};
  }

  Divisor sets_;
  unsigned ways_, stride_;
  // For each set a byte of every tag and then the ways' ranks, so that a look-up reads one line of the host's cache.
  // Empty ways rank as the oldest.
  std::vector<HostLine> directory_;
  std::unique_ptr<CacheLine[]> lines_;         // NOLINT(modernize-avoid-c-arrays): left untouched until filled
  std::unique_ptr<ReplacementPolicy> policy_;  // null for lru, which the ranks give
  bool used_ = false;
};

}  // namespace warpsim
