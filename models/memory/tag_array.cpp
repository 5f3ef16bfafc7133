#include "models/memory/tag_array.h"

#include <algorithm>

namespace warpsim {

TagArray::TagArray(const Config& config, std::string_view policy, unsigned sets, unsigned ways)
    : sets_(sets),
      ways_(ways),
      stride_(round_up(ways, kByteLanes)),
      marks_(std::size_t{sets} * stride_),
      lines_(new CacheLine[std::size_t{sets} * ways]),
      policy_(make_policy<ReplacementPolicy>(policy, {config, sets, ways})) {}

CacheLine* TagArray::insert(unsigned set, Address line, Counters& counters, CacheLine& evicted) {
  std::uint8_t* const marks = marks_of(set);
  unsigned way = lowest_bit(find_bytes(marks, stride_, kEmpty));
  const bool full = way >= ways_;
  if (full) way = std::min(policy_->victim(set, counters), ways_ - 1);
  CacheLine& place = lines_[std::size_t{set} * ways_ + way];
  evicted = full ? place : CacheLine{};
  place = CacheLine{.tag = line >> kSectorShift & CacheLine::kTagMask};
  marks[way] = mark_of(line);
  used_ = true;
  policy_->on_fill(set, way, line);
  return &place;
}

void TagArray::clear() {
  if (used_) std::ranges::fill(marks_, kEmpty);
  used_ = false;
}

}  // namespace warpsim
