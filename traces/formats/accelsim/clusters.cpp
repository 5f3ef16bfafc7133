#include "traces/formats/accelsim/clusters.h"

#include <numeric>

namespace warpsim::formats::accelsim {

bool ClusterSize::learn(const Coordinates& in_grid, const Coordinates& in_cluster) {
  for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
    if (in_cluster[axis] > in_grid[axis]) return false;
    least_[axis] = std::max(least_[axis], in_cluster[axis] + 1);
    most_[axis] = std::gcd(most_[axis], in_grid[axis] - in_cluster[axis]);
    if (least_[axis] > most_[axis]) return false;
  }
  return size().count() <= kMostClusterBlocks;
}

bool ClusterSize::tiles_grid() const {
  return most_[0] % least_[0] == 0 && most_[1] % least_[1] == 0 && most_[2] % least_[2] == 0;
}

std::uint64_t ClusterSize::index_of(std::uint64_t number) const {
  const std::array<std::uint64_t, 3> at{number % grid_[0], number / grid_[0] % grid_[1], number / grid_[0] / grid_[1]};
  std::uint64_t cluster = 0, rank = 0;
  for (const std::size_t axis : {2U, 1U, 0U}) {
    cluster = cluster * (grid_[axis] / least_[axis]) + at[axis] / least_[axis];
    rank = rank * least_[axis] + at[axis] % least_[axis];
  }
  return cluster * size().count() + rank;
}

}  // namespace warpsim::formats::accelsim
