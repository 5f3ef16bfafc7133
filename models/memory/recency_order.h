// The order in which the ways of each set were last used: a building block for replacement policies.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "models/core/byte_lanes.h"
#include "traces/stream/basics.h"

namespace warpsim {

// `ranks` has a byte for each way, 0 for the newest, and is padded to `stride`, a multiple of kByteLanes. The way that
// has `old_rank` becomes the newest.
[[gnu::always_inline]] inline void renew_rank(std::uint8_t* ranks, unsigned stride, unsigned old_rank) {
  using Ranks = std::int8_t __attribute__((vector_size(kByteLanes)));
  const auto rank = reinterpret_cast<Ranks>(all_lanes(old_rank));
  for_each_group(stride, [&](unsigned first) {
    const auto group = reinterpret_cast<Ranks>(load_lanes(ranks + first));
    // A true comparison is all ones.
    store_lanes(ranks + first, reinterpret_cast<ByteLanes>((group - (group < rank)) & (group != rank)));
  });
}

[[gnu::always_inline]] inline void make_newest(std::uint8_t* ranks, unsigned stride, unsigned way) {
  renew_rank(ranks, stride, ranks[way]);
}

class RecencyOrder {
 public:
  RecencyOrder(unsigned sets, unsigned ways)
      : ways_(ways), stride_(round_up(ways, kByteLanes)), ranks_(std::size_t{sets} * stride_) {
    for (std::size_t first = 0; first < ranks_.size(); first += stride_)
      std::iota(&ranks_[first], &ranks_[first] + stride_, 0);
  }

  void use(unsigned set, unsigned way) { make_newest(&ranks_[std::size_t{set} * stride_], stride_, way); }
  [[nodiscard]] unsigned oldest(unsigned set) const {
    return lowest_bit(find_bytes(&ranks_[std::size_t{set} * stride_], stride_, ways_ - 1));
  }

 private:
  unsigned ways_, stride_;
  std::vector<std::uint8_t> ranks_;
};

}  // namespace warpsim
