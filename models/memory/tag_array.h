// The tags of one sectored, set-associative cache.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/core/arithmetic.h"
#include "models/core/byte_lanes.h"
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
  std::uint64_t filling : 8;   // valid sectors that may still be on their way
  std::uint64_t written : 12;  // bytes written into dirty sectors that are not yet valid

  [[nodiscard]] Address address() const { return Address{tag} << kSectorShift; }
  void set_ready(Cycle cycle) { ready = cycle & kTimeMask; }
  void set_valid(unsigned sectors) { valid = sectors & 0xffU; }
  void set_dirty(unsigned sectors) { dirty = sectors & 0xffU; }
  void set_filling(unsigned sectors) { filling = sectors & 0xffU; }
};

inline constexpr unsigned kMaxWays = 64;

class TagArray {
 public:
  TagArray(const Config& config, std::string_view policy, unsigned sets, unsigned ways);

  [[nodiscard]] unsigned sets() const { return static_cast<unsigned>(sets_.value()); }
  // `number` counts the lines that this cache can hold, so that neighbours fall in different sets.
  [[nodiscard]] unsigned set_of(std::uint64_t number) const { return deal(number, sets_).bin; }

  // Null if the line is absent. `find` tells the replacement policy, `peek` does not.
  CacheLine* peek(unsigned set, Address line) {
    CacheLine* const first = &lines_[std::size_t{set} * ways_];
    for (auto ways = find_bytes(marks_of(set), stride_, mark_of(line)); ways != 0; ways &= ways - 1) {
      if (first[lowest_bit(ways)].address() == line) return first + lowest_bit(ways);
    }
    return nullptr;
  }
  CacheLine* find(unsigned set, Address line) {
    CacheLine* const found = peek(set, line);
    if (found != nullptr) policy_->on_hit(set, way_of(set, found));
    return found;
  }
  // Adds an absent line with no valid sector. `evicted` gets the line that it replaces, or one with no sectors.
  CacheLine* insert(unsigned set, Address line, Counters& counters, CacheLine& evicted);
  void erase(unsigned set, const CacheLine* line) { marks_of(set)[way_of(set, line)] = kEmpty; }
  void clear();
  // Into the host's cache.
  void prefetch(unsigned set) {
    constexpr unsigned kLinesPerHostLine = 64 / sizeof(CacheLine);
    __builtin_prefetch(marks_of(set));
    for (unsigned way = 0; way < ways_; way += kLinesPerHostLine)
      __builtin_prefetch(&lines_[std::size_t{set} * ways_ + way]);
  }

 private:
  static constexpr std::uint8_t kEmpty = 0;

  // A byte of each tag is kept apart, so that a look-up reads one line of the host's cache and a flush is cheap.
  static std::uint8_t mark_of(Address line) {
    const auto mark = static_cast<std::uint8_t>(line * 0x9e3779b97f4a7c15 >> 56);
    return mark == kEmpty ? 1 : mark;
  }
  std::uint8_t* marks_of(unsigned set) { return &marks_[std::size_t{set} * stride_]; }
  unsigned way_of(unsigned set, const CacheLine* line) const {
    return static_cast<unsigned>(line - &lines_[std::size_t{set} * ways_]);
  }

  Divisor sets_;
  unsigned ways_, stride_;
  bool used_ = false;
  std::vector<std::uint8_t> marks_;
  std::unique_ptr<CacheLine[]> lines_;  // NOLINT(modernize-avoid-c-arrays): left untouched until filled
  std::unique_ptr<ReplacementPolicy> policy_;
};

}  // namespace warpsim
