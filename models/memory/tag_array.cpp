#include "models/memory/tag_array.h"

#include <numeric>
#include <utility>

namespace warpsim {

TagArray::TagArray(const Config& config, std::string_view policy, unsigned sets, unsigned ways)
    : sets_(sets),
      ways_(ways),
      stride_(round_up(ways, kByteLanes)),
      all_ways_(~std::uint64_t{0} >> (kMaxWays - ways)),
      directory_(divide_up(std::size_t{sets} * 2 * stride_, kHostLineBytes)),
      lines_(new CacheLine[std::size_t{sets} * ways]),
      policy_(policy == "lru" ? nullptr : make_policy<ReplacementPolicy>(policy, {config, sets, ways})) {
  std::iota(ranks_of(0), ranks_of(0) + stride_, 0);
  for (unsigned set = 1; set < sets; ++set) std::copy_n(ranks_of(0), stride_, ranks_of(set));
}

void TagArray::clear() {
  if (!std::exchange(used_, false)) return;
  for (unsigned set = 0; set < sets(); ++set) {
    for (unsigned first = 0; first < stride_; first += kByteLanes)
      store_lanes(marks_of(set) + first, all_lanes(kEmpty));
  }
}

}  // namespace warpsim
