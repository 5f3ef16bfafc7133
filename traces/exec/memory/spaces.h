// Where the state spaces lie among generic addresses. Global and constant memory are at their DeviceMemory addresses.
#pragma once

#include <cstdint>

#include "traces/stream/basics.h"

namespace warpsim::exec {

inline constexpr Address kWindowBytes = Address{1} << 32;
inline constexpr Address kSharedWindow = Address{0x1f00} << 32;
inline constexpr Address kLocalWindow = Address{0x1f02} << 32;
inline constexpr Address kParameterWindow = Address{0x1f04} << 32;
inline constexpr Address kFunctionWindow = Address{0x1f06} << 32;
inline constexpr Address kFunctionSpacing = 16;

constexpr bool in_window(Address window, Address address) { return address - window < kWindowBytes; }

// The driver keeps this much of a block's shared memory, for cooperative groups.
inline constexpr std::uint32_t kReservedSharedBytes = 1024;

// In machine code, the top byte of a shared address is a rank in the cluster. In PTX it is one more than that, or 0 for
// the block's own memory.
inline constexpr unsigned kRankShift = 24;
inline constexpr Address kSharedOffsetMask = (Address{1} << kRankShift) - 1;

constexpr Address in_block_of_rank(Address address, unsigned rank) {
  return (address & ~(kWindowBytes - 1 - kSharedOffsetMask)) | Address{(rank + 1) & 0xffU} << kRankShift;
}

}  // namespace warpsim::exec
