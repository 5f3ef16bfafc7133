// The 128-byte descriptor of a tiled tensor, which cuTensorMapEncodeTiled makes and tensor copies read.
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

// The descriptor is this struct's bytes: fill it, check it with `problem`, and copy it into the CUtensorMap.
struct TensorMap {
  static constexpr std::uint32_t kMagic = 0x70616d74;

  std::uint32_t magic = kMagic;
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
  std::array<std::uint8_t, 14> unused{};

  [[nodiscard]] unsigned element_bytes() const;
  // Why the driver would refuse it, if it would.
  [[nodiscard]] std::optional<std::string> problem() const;
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace warpsim::exec
