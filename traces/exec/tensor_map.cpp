#include "traces/exec/tensor_map.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 32;
constexpr std::uint64_t kStrideLimit = std::uint64_t{1} << 40;
constexpr unsigned kMaxBox = 256, kMaxPixels = 1024;
constexpr unsigned kMaxElementStride = 8;
constexpr unsigned kAlignment = 16;

std::optional<std::string> dimension_problem(const TensorMap& map, unsigned axis) {
  if (map.sizes[axis] == 0 || map.sizes[axis] > kMaxSize) return fmt::format("size {} must be 1 to 2^32", axis);
  const bool has_box = axis == 0 || !map.is_im2col;
  if (has_box && (map.box[axis] == 0 || map.box[axis] > kMaxBox))
    return fmt::format("box size {} must be 1 to 256", axis);
  if (map.element_strides[axis] == 0 || map.element_strides[axis] > kMaxElementStride) {
    return fmt::format("element stride {} must be 1 to 8", axis);
  }
  if (axis > 0 && (map.strides[axis - 1] % kAlignment != 0 || map.strides[axis - 1] >= kStrideLimit)) {
    return fmt::format("stride {} must be a multiple of 16 below 2^40", axis - 1);
  }
  return std::nullopt;
}

// The corners of all an image's dimensions share 16 bits.
unsigned corner_bits(const TensorMap& map) { return 16 / std::max(map.rank - 2, 1); }

std::optional<std::string> im2col_problem(const TensorMap& map) {
  if (map.rank < 3) return "im2col needs a rank of 3 to 5";
  if (map.pixels == 0 || map.pixels > kMaxPixels) return "a box must have 1 to 1024 pixels";
  const std::int32_t limit = 1 << (corner_bits(map) - 1);
  for (unsigned axis = 0; axis + 2 < map.rank; ++axis) {
    const std::int32_t lower = map.lower_corner[axis], upper = map.upper_corner[axis];
    if (std::min(lower, upper) < -limit || std::max(lower, upper) >= limit)
      return fmt::format("at this rank, a corner must be {} to {}", -limit, limit - 1);
    if (lower >= static_cast<std::int64_t>(map.sizes[axis + 1]) + upper) return "there is no pixel between the corners";
  }
  return std::nullopt;
}

// The card numbers the types in another order, and has a separate bit for tf32.
constexpr std::array<std::uint8_t, 13> kElementCodes{0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 16 + 7, 16 + 8};

// Calls `exchange(first bit, bits, old value)` for each field, and keeps what that returns. A field that depends on
// another comes after it.
template <typename Exchange>
void exchange_fields(TensorMap& map, const Exchange& exchange) {
  const auto field = [&]<typename T>(T& value, unsigned first, unsigned bits, unsigned least = 0) {
    value = static_cast<T>(exchange(first, bits, static_cast<std::uint64_t>(value) - least) + least);
  };
  field(map.base, 0, 64);
  field(map.is_im2col, 64, 1);
  field(map.rank, 68, 3, 1);
  const unsigned code = kElementCodes.at(static_cast<unsigned>(map.element) % kElementCodes.size());
  const std::uint64_t type = exchange(71, 4, code), is_tf32 = exchange(80, 1, code >> 4);
  map.element =
      static_cast<TensorElement>(std::ranges::find(kElementCodes, is_tf32 << 4 | type) - kElementCodes.begin());
  field(map.interleave, 75, 2);
  field(map.swizzle, 77, 2);
  field(map.fill_with_nan, 79, 1);
  field(map.l2_promotion, 81, 2);
  for (unsigned axis = 0; axis < kMaxTensorRank; ++axis) {
    field(map.sizes[axis], 256 + 32 * axis, 32, 1);
    field(map.element_strides[axis], 416 + 3 * axis, 3, 1);
    if (axis == 0 || !map.is_im2col) field(map.box[axis], 440 + 8 * axis, 8, 1);
    if (axis == 0) continue;
    std::uint64_t& stride = map.strides[axis - 1];
    stride = exchange(64 + 32 * axis, 32, stride >> 4) << 4 | exchange(220 + 4 * axis, 4, stride >> 36) << 36;
  }
  if (!map.is_im2col) return;
  const unsigned bits = corner_bits(map);
  for (unsigned axis = 0; axis + 2 < std::min<unsigned>(map.rank, kMaxTensorRank); ++axis) {
    for (const auto& [corner, first] : {std::pair{&map.lower_corner[axis], 448U}, {&map.upper_corner[axis], 464U}}) {
      field(*corner, first + bits * axis, bits);
      *corner = *corner << (32 - bits) >> (32 - bits);
    }
  }
  field(map.pixels, 480, 10, 1);
}

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned bits) { return value << (64 - bits) >> (64 - bits); }

}  // namespace

TensorMap TensorMap::decode(const TensorMapBytes& bytes) {
  TensorMap map;
  exchange_fields(map, [&](unsigned first, unsigned bits, std::uint64_t /*old*/) {
    return low_bits(bytes[first / 64] >> first % 64, bits);
  });
  return map;
}

TensorMapBytes TensorMap::encode() const {
  TensorMapBytes bytes{};
  TensorMap map = *this;
  for (unsigned axis = rank; axis < kMaxTensorRank; ++axis) {
    map.sizes[axis] = std::max<std::uint64_t>(sizes[axis], 1);
    map.box[axis] = std::max(box[axis], 1U);
  }
  exchange_fields(map, [&](unsigned first, unsigned bits, std::uint64_t value) {
    bytes[first / 64] |= low_bits(value, bits) << first % 64;
    return low_bits(value, bits);
  });
  return bytes;
}

unsigned TensorMap::element_bytes() const {
  constexpr std::array<std::uint8_t, 13> kBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return kBytes.at(static_cast<std::size_t>(element));
}

std::optional<std::string> TensorMap::problem() const {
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
  return is_im2col ? im2col_problem(*this) : std::nullopt;
}

}  // namespace warpsim::exec
