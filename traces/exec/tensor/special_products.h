// The two products that are not made of tiles. Their handlers keep a Product::Form.
#pragma once

#include "traces/exec/operation.h"

namespace warpsim::exec {

// A chain of fused multiply-adds along k, as in the machine.
void multiply_doubles(Warp& warp, const Operation& op, LaneMask lanes);

// Volta's mma.m8n8k4 of f16: four separate products, each by two groups of four lanes.
// `offset` has a bit for each register of the result that is wanted.
enum QuadPairFlag : std::uint8_t { kColumnMajorA = 1, kRowMajorB = 2 };
void multiply_quad_pairs(Warp& warp, const Operation& op, LaneMask lanes);

}  // namespace warpsim::exec
