// Rounding of floating-point results: its direction, and what .ftz does at the edge of the subnormals.
#pragma once

#include "traces/exec/arithmetic/forms.h"

namespace warpsim::exec {

// Takes .rn, .rz, .rm or .rp, and gives an operation that runs `op`, which uses the host's arithmetic, in that mode.
Operation with_rounding(Decoder& decoder, const Operation& op);

// .ftz rounds as if the exponent had no lower limit, then flushes. So it also drops a result that reaches the smallest
// normal number only by the coarser rounding of subnormals. Twice the result, which is not subnormal, shows that.
template <typename Format>
constexpr u32 flush_tiny(Mode mode, u32 result, u32 doubled) {
  return choose((doubled & Format::kNan) < 2 * Format::kMinNormal * (mode.bits / kFlush & 1), result & Format::kSign,
                result);
}

}  // namespace warpsim::exec
