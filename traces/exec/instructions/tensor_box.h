// Where the elements of a tensor copy's box lie in global and in shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "traces/exec/tensor_map.h"

namespace warpsim::exec {

using TensorCoordinates = std::array<std::int32_t, kMaxTensorRank>;

// Bytes that follow each other both in global memory and in the unswizzled box.
struct BoxRun {
  Address global = 0;
  std::uint32_t offset = 0, bytes = 0;
};

std::uint64_t box_bytes(const TensorMap& map);
// The parts of the box that lie inside the tensor. For im2col, `offsets` move each pixel along the image's dimensions.
std::vector<BoxRun> box_runs(const TensorMap& map, const TensorCoordinates& start, const TensorCoordinates& offsets);

// A swizzle permutes the 16-byte pieces of each 128 bytes by the address bits above them.
inline constexpr std::uint32_t kSwizzleUnit = 16;
constexpr std::uint32_t swizzled(std::uint32_t shared_address, TensorSwizzle swizzle) {
  const std::uint32_t rows = (1U << static_cast<unsigned>(swizzle)) - 1;
  return shared_address ^ (shared_address >> 7 & rows) << 4;
}

}  // namespace warpsim::exec
