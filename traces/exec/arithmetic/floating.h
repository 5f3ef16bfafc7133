// Directed rounding for any operation whose handler uses the host's own f32 or f64 arithmetic.
#pragma once

#include "traces/exec/decoder.h"

namespace warpsim::exec {

// Takes .rn, .rz, .rm or .rp, and gives an operation that runs `op` in that mode.
Operation with_rounding(Decoder& decoder, const Operation& op);

}  // namespace warpsim::exec
