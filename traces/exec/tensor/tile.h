// The unit of every tensor-core operand: 8 lines of 16 bytes, which is one 32-bit register of a warp.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "traces/exec/arithmetic/lanes.h"

namespace warpsim::exec {

inline constexpr unsigned kTileLines = 8;
inline constexpr unsigned kTileLineBytes = 16;

struct alignas(64) Tile {
  std::array<u32, kWarpSize> words;  // lane L has word L % 4 of line L / 4

  [[nodiscard]] std::byte* line(std::size_t index) {
    return reinterpret_cast<std::byte*>(words.data()) + index * kTileLineBytes;
  }
  [[nodiscard]] const std::byte* line(std::size_t index) const {
    return reinterpret_cast<const std::byte*>(words.data()) + index * kTileLineBytes;
  }
};

inline Tile& tile_in(const Warp& warp, Slot slot) { return *reinterpret_cast<Tile*>(warp.row<u32>(slot)); }

// As 8 by 8 elements of 16 bits. Three rounds of interleaving line i with line i + 4 transpose it.
inline Tile transposed(const Tile& tile) {
  using Line = u16 __attribute__((vector_size(kTileLineBytes)));
  using Lines = Line[kTileLines];  // NOLINT(*-avoid-c-arrays): a template argument would lose the attribute
  const auto interleave = [](const Lines& from, Lines& to) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      to[2 * i] = __builtin_shufflevector(from[i], from[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      to[2 * i + 1] = __builtin_shufflevector(from[i], from[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  };
  Lines first;
  Lines second;
  std::memcpy(first, &tile, sizeof tile);
  interleave(first, second);
  interleave(second, first);
  interleave(first, second);
  return std::bit_cast<Tile>(second);
}

}  // namespace warpsim::exec
