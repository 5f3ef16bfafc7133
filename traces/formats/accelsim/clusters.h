// A trace does not state the size of its clusters. It follows from where each block lies in its own.
#pragma once

#include <array>
#include <cstdint>

#include "traces/stream/basics.h"

namespace warpsim::formats::accelsim {

using Coordinates = std::array<std::uint32_t, 3>;
inline constexpr std::uint32_t kMostClusterBlocks = 32;  // a signal has a bit for each

// Where a block lies. Without clusters, it is the only one in its own.
struct BlockPosition {
  std::uint64_t number = 0;   // in the grid, with x fastest
  std::uint64_t cluster = 0;  // the number of its cluster's first block
  unsigned rank = 0;
};

class ClusterSize {
 public:
  explicit ClusterSize(const Dim3& grid) : grid_{grid.x, grid.y, grid.z}, most_(grid_) {}

  // Takes in a block at `in_grid` and `in_cluster`. False if no size fits it and the earlier ones.
  bool learn(const Coordinates& in_grid, const Coordinates& in_cluster);

  // Whether no later block can make it larger.
  [[nodiscard]] bool is_certain() const { return least_ == most_; }
  [[nodiscard]] Dim3 size() const { return {least_[0], least_[1], least_[2]}; }
  // Whether the grid is made of whole clusters of that size, and each that was seen is one of them.
  [[nodiscard]] bool tiles_grid() const;
  // The timing model counts blocks cluster by cluster.
  [[nodiscard]] std::uint64_t index_of(std::uint64_t number) const;

 private:
  Coordinates grid_;
  Coordinates least_{1, 1, 1};
  Coordinates most_;  // the size divides this
};

}  // namespace warpsim::formats::accelsim
