// The descriptor of a tensor, which cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col make and tensor copies read.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "traces/stream/basics.h"

namespace warpsim::exec {

// Enumerators have the values of the driver's CUtensorMap enumerations.
enum class TensorElement : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };
enum class TensorSwizzle : std::uint8_t { none, bytes32, bytes64, bytes128 };

inline constexpr unsigned kMaxTensorRank = 5;

// Machine code changes fields in place, so the bytes are laid out as an H100's driver lays them out.
using TensorMapBytes = std::array<std::uint64_t, 16>;

struct TensorMap {
  static TensorMap decode(const TensorMapBytes& bytes);
  // Only if it has no problem.
  [[nodiscard]] TensorMapBytes encode() const;

  TensorElement element = TensorElement::u8;
  TensorSwizzle swizzle = TensorSwizzle::none;
  std::uint8_t rank = 0;
  std::uint8_t interleave = 0;  // only 0 is supported
  Address base = 0;
  std::array<std::uint64_t, kMaxTensorRank> sizes{};        // in elements, innermost first
  std::array<std::uint64_t, kMaxTensorRank - 1> strides{};  // in bytes, of all dimensions but the innermost
  std::array<std::uint32_t, kMaxTensorRank> box{};
  std::array<std::uint8_t, kMaxTensorRank> element_strides{1, 1, 1, 1, 1};
  std::uint8_t fill_with_nan = 0;  // 1 to read elements out of bounds as NaN instead of 0
  std::uint8_t l2_promotion = 0;   // changes no value

  // An im2col box is box[0] channels of each of `pixels` pixels. It walks an image between these corners, which count
  // from the image's own.
  bool is_im2col = false;
  std::uint32_t pixels = 0;
  std::array<std::int32_t, kMaxTensorRank - 2> lower_corner{}, upper_corner{};

  [[nodiscard]] unsigned element_bytes() const;
  // Why the driver would refuse it, if it would.
  [[nodiscard]] std::optional<std::string> problem() const;
};

}  // namespace warpsim::exec
