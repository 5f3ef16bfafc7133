#include "traces/exec/instructions/tensor_box.h"

#include <algorithm>

namespace warpsim::exec {
namespace {

// Without interleaving, hardware ignores the element stride of the innermost dimension.
std::uint32_t steps_along(const TensorMap& map, unsigned axis) {
  return axis == 0 ? map.box[0] : divide_up<std::uint32_t>(map.box[axis], map.element_strides[axis]);
}

std::optional<Address> row_address(const TensorMap& map, const TensorCoordinates& start, std::uint64_t row) {
  Address address = map.base;
  for (unsigned axis = 1; axis < map.rank; ++axis) {
    const std::uint32_t steps = steps_along(map, axis);
    const std::int64_t coordinate = start[axis] + static_cast<std::int64_t>(row % steps * map.element_strides[axis]);
    if (coordinate < 0 || static_cast<std::uint64_t>(coordinate) >= map.sizes[axis]) return std::nullopt;
    address += static_cast<Address>(coordinate) * map.strides[axis - 1];
    row /= steps;
  }
  return address;
}

}  // namespace

std::uint64_t box_bytes(const TensorMap& map) {
  std::uint64_t bytes = map.element_bytes();
  for (unsigned axis = 0; axis < map.rank; ++axis) bytes *= steps_along(map, axis);
  return bytes;
}

std::vector<BoxRun> box_runs(const TensorMap& map, const TensorCoordinates& start) {
  const std::int64_t element = map.element_bytes();
  const std::int64_t first = std::max(start[0], 0);
  const std::int64_t end = std::min(std::int64_t{start[0]} + map.box[0], static_cast<std::int64_t>(map.sizes[0]));
  std::vector<BoxRun> runs;
  if (first >= end) return runs;
  const std::uint64_t row_bytes = std::uint64_t{map.box[0]} * map.element_bytes();
  const std::uint64_t rows = box_bytes(map) / row_bytes;
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (const std::optional<Address> address = row_address(map, start, row)) {
      runs.push_back({*address + first * element,
                      static_cast<std::uint32_t>(row * row_bytes + (first - start[0]) * element),
                      static_cast<std::uint32_t>((end - first) * element)});
    }
  }
  return runs;
}

}  // namespace warpsim::exec
