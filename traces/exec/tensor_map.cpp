#include "traces/exec/tensor_map.h"

#include <fmt/core.h>

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 32;
constexpr std::uint64_t kStrideLimit = std::uint64_t{1} << 40;
constexpr unsigned kMaxBox = 256;
constexpr unsigned kMaxElementStride = 8;
constexpr unsigned kAlignment = 16;

std::optional<std::string> dimension_problem(const TensorMap& map, unsigned axis) {
  if (map.sizes[axis] == 0 || map.sizes[axis] > kMaxSize) return fmt::format("size {} must be 1 to 2^32", axis);
  if (map.box[axis] == 0 || map.box[axis] > kMaxBox) return fmt::format("box size {} must be 1 to 256", axis);
  if (map.element_strides[axis] == 0 || map.element_strides[axis] > kMaxElementStride) {
    return fmt::format("element stride {} must be 1 to 8", axis);
  }
  if (axis > 0 && (map.strides[axis - 1] % kAlignment != 0 || map.strides[axis - 1] >= kStrideLimit)) {
    return fmt::format("stride {} must be a multiple of 16 below 2^40", axis - 1);
  }
  return std::nullopt;
}

}  // namespace

unsigned TensorMap::element_bytes() const {
  constexpr std::array<std::uint8_t, 13> kBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return kBytes.at(static_cast<std::size_t>(element));
}

std::optional<std::string> TensorMap::problem() const {
  if (magic != kMagic) return "it was not made by cuTensorMapEncodeTiled";
  if (element > TensorElement::tf32_ftz) return "the element type is unknown";
  if (swizzle > TensorSwizzle::bytes128) return "the swizzle is unknown";
  if (interleave != 0) return "interleaved layouts are not supported";
  if (rank == 0 || rank > kMaxTensorRank) return "the rank must be 1 to 5";
  if (base % kAlignment != 0) return "the address must be a multiple of 16";
  if (fill_with_nan != 0 && element < TensorElement::f16) return "only floating-point elements can be filled with NaN";
  for (unsigned axis = 0; axis < rank; ++axis) {
    if (auto found = dimension_problem(*this, axis)) return found;
  }
  const unsigned row_bytes = box[0] * element_bytes();
  if (row_bytes % kAlignment != 0) return "a row of the box must be a multiple of 16 bytes";
  if (swizzle != TensorSwizzle::none && row_bytes > kAlignment << static_cast<unsigned>(swizzle)) {
    return "a row of the box must fit the swizzle's span";
  }
  return std::nullopt;
}

}  // namespace warpsim::exec
