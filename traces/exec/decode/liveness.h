// Packs a function's virtual registers into few rows, so that a block's registers stay in the host's cache.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

struct RegisterPacking {
  std::vector<std::uint32_t> row;                 // of each register, among the rows of its width
  std::array<std::uint32_t, kWidthCount> rows{};  // how many there are of each width
  // The registers that are live at the end of each segment that calls, awaits or branches back.
  std::map<std::uint32_t, std::vector<std::uint32_t>> live_after;
};

// Registers marked in `rowless` hold fixed values and get no row.
RegisterPacking pack_registers(const ptx::Program& program, std::uint32_t function, const std::vector<bool>& rowless);

// The segments of one function, as indices.
struct SegmentRange {
  std::uint32_t first = 0, end = 0;
};
SegmentRange segments_of(const ptx::Program& program, std::uint32_t function);

}  // namespace warpsim::exec
