// Atomic operations and reductions, which bulk copies also make.
#pragma once

#include "traces/exec/decoder.h"
#include "traces/exec/memory/access.h"

namespace warpsim::exec {

enum class AtomicOperation : std::uint8_t {
  add,
  min,
  max,
  increment,
  decrement,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_swap
};
AtomicOperation take_atomic_operation(Decoder& decoder);

// Null if that operation does not exist for the type.
// Only global memory flushes the subnormals of a single-precision sum.
Update::Combine find_combine(AtomicOperation operation, ptx::Type type, bool in_global_memory);

// At once, or at the commit if the target is logged.
inline void apply_update(WarpRunner& warp, const Update& update, bool logged) {
  if (logged) {
    warp.domain->log.update(update);
  } else if (update.apply() && warp.execution().watching) {
    warp.execution().changed = true;
  }
}

Operation decode_reduction(Decoder& decoder);

}  // namespace warpsim::exec
