// Names the shape of a strided access, so that what it costs can be remembered.
#pragma once

#include <cstdint>

#include "traces/stream/record.h"

namespace warpsim {

struct PatternKey {
  std::uint64_t strides = 0, rest = 0;

  [[nodiscard]] std::size_t hash() const { return (strides * 0xbf58476d1ce4e5b9 + rest) * 0x9e3779b97f4a7c15 >> 48; }
  bool operator==(const PatternKey&) const = default;
};

// `extra`, below 65536, is whatever else the cost depends on.
inline PatternKey key_of(const Record& record, std::uint64_t extra) {
  return {
      std::uint64_t{static_cast<std::uint32_t>(record.row_stride)} << 32 | static_cast<std::uint32_t>(record.stride),
      std::uint64_t{record.mask} << 32 | extra << 16 | std::uint64_t{record.row_bits} << 8 | record.bytes};
}

}  // namespace warpsim
