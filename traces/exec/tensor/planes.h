// The factors of a matrix product as floats, and two ways to multiply them.
//
// A float holds every element type but f64 exactly, and also every sum that an integer product can reach.
#pragma once

#include <array>

#include "traces/exec/tensor/tile.h"
#include "traces/ptx/module.h"

namespace warpsim::exec {

// Four steps along k for 8 lines of a factor. For A it is [line][step]; for B it is [step][line % 2][line / 2].
struct alignas(64) Plane {
  std::array<float, kWarpSize> values;
};

// 8 by 8 sums, placed as in registers: lane L has columns 2 * (L % 4) and the next of row L / 4.
struct TileSums {
  Plane even, odd;
};

// Makes one plane for each element in a word of the tile. With `signs`, single bits become +1 and -1.
using Unpack = void (*)(const Tile& tile, Plane* planes);
Unpack unpacker(ptx::Type element, bool is_b, bool signs);
Unpack half_unpacker(bool is_b);  // with the host's own conversion; null if it has none

// Multiplies `a_groups` by `b_groups` groups of `depth` planes into sums[b_group * a_groups + a_group].
// Both add the same products in the same order.
struct PlaneProduct {
  const Plane *a = nullptr, *b = nullptr;
  unsigned a_groups = 0, b_groups = 0, depth = 0;
  bool exact = false;  // no product can overflow or underflow, so fusing it with its sum changes nothing
};
void multiply_with_eigen(const PlaneProduct& product, TileSums* sums);
void multiply_with_widest_vectors(const PlaneProduct& product, TileSums* sums);

}  // namespace warpsim::exec
