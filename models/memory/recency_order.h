// The order in which the ways of each set were last used: a building block for replacement policies.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "models/core/byte_lanes.h"
#include "traces/stream/basics.h"

namespace warpsim {

class RecencyOrder {
 public:
  RecencyOrder(unsigned sets, unsigned ways)
      : ways_(ways), stride_(round_up(ways, kByteLanes)), ranks_(std::size_t{sets} * stride_) {
    for (std::size_t first = 0; first < ranks_.size(); first += stride_) {
      for (unsigned way = 0; way < stride_; ++way) ranks_[first + way] = static_cast<std::uint8_t>(way);
    }
  }

  void use(unsigned set, unsigned way) {
    using Group = std::int8_t __attribute__((vector_size(kByteLanes)));
    std::uint8_t* ranks = &ranks_[std::size_t{set} * stride_];
    const auto rank = static_cast<std::int8_t>(ranks[way]);
    for (unsigned first = 0; first < stride_; first += kByteLanes) {
      Group group;
      std::memcpy(&group, ranks + first, kByteLanes);
      group = (group - (group < rank)) & (group != rank);  // a true comparison is all ones
      std::memcpy(ranks + first, &group, kByteLanes);
    }
  }
  [[nodiscard]] unsigned oldest(unsigned set) const {
    return lowest_bit(find_bytes(&ranks_[std::size_t{set} * stride_], stride_, static_cast<std::uint8_t>(ways_ - 1)));
  }

 private:
  unsigned ways_, stride_;
  std::vector<std::uint8_t> ranks_;  // 0 for the newest
};

}  // namespace warpsim
