#include "traces/exec/instructions/tensor_box.h"

#include <algorithm>

namespace warpsim::exec {
namespace {

// Without interleaving, hardware ignores the element stride of the innermost dimension.
std::uint32_t steps_along(const TensorMap& map, unsigned axis) {
  return axis == 0 ? map.box[0] : divide_up<std::uint32_t>(map.box[axis], map.element_strides[axis]);
}

using Position = std::array<std::int64_t, kMaxTensorRank>;

std::optional<Address> row_address(const TensorMap& map, const Position& row, const TensorCoordinates& offsets) {
  Address address = map.base;
  for (unsigned axis = 1; axis < map.rank; ++axis) {
    const std::int64_t coordinate = row[axis] + offsets[axis - 1];
    if (coordinate < 0 || static_cast<std::uint64_t>(coordinate) >= map.sizes[axis]) return std::nullopt;
    address += static_cast<Address>(coordinate) * map.strides[axis - 1];
  }
  return address;
}

// At the end of a dimension, a tile goes back to its own start, and im2col to the image's lower corner.
void go_to_next_row(const TensorMap& map, const TensorCoordinates& start, Position& row) {
  for (unsigned axis = 1; axis < map.rank; ++axis) {
    row[axis] += map.element_strides[axis];
    if (axis + 1 == map.rank) return;
    const std::int64_t end = map.is_im2col ? static_cast<std::int64_t>(map.sizes[axis]) + map.upper_corner[axis - 1]
                                           : std::int64_t{start[axis]} + map.box[axis];
    if (row[axis] < end) return;
    row[axis] = map.is_im2col ? map.lower_corner[axis - 1] : start[axis];
  }
}

}  // namespace

std::uint64_t box_bytes(const TensorMap& map) {
  std::uint64_t bytes = map.element_bytes();
  if (map.is_im2col) return bytes * map.box[0] * map.pixels;
  for (unsigned axis = 0; axis < map.rank; ++axis) bytes *= steps_along(map, axis);
  return bytes;
}

std::vector<BoxRun> box_runs(const TensorMap& map, const TensorCoordinates& start, const TensorCoordinates& offsets) {
  const std::int64_t element = map.element_bytes();
  const std::int64_t first = std::max(start[0], 0);
  const std::int64_t end = std::min(std::int64_t{start[0]} + map.box[0], static_cast<std::int64_t>(map.sizes[0]));
  std::vector<BoxRun> runs;
  if (first >= end) return runs;
  const std::uint64_t row_bytes = std::uint64_t{map.box[0]} * map.element_bytes();
  const std::uint64_t rows = box_bytes(map) / row_bytes;
  Position position{};
  std::ranges::copy(start, position.begin());
  for (std::uint64_t row = 0; row < rows; ++row, go_to_next_row(map, start, position)) {
    if (const std::optional<Address> address = row_address(map, position, offsets)) {
      runs.push_back({*address + first * element,
                      static_cast<std::uint32_t>(row * row_bytes + (first - start[0]) * element),
                      static_cast<std::uint32_t>((end - first) * element)});
    }
  }
  return runs;
}

}  // namespace warpsim::exec
