// Turns PTX into the machine-like ops that the vendor's assembler would choose.
#pragma once

#include <memory>
#include <string>

#include "traces/ptx/warp_stream.h"

namespace warpsim::ptx {

struct LoweringTarget {
  unsigned architecture = 70;  // compute capability times ten
  unsigned registers = 0;      // per thread, if a cubin or launch file says; otherwise lowering decides
};

class LoweredKernel;

// The result does not depend on the launch's shape, so callers keep it.
std::shared_ptr<const LoweredKernel> lower(std::shared_ptr<const Program> program, const LoweringTarget& target);

unsigned registers_per_thread(const LoweredKernel& kernel);
unsigned spill_bytes(const LoweredKernel& kernel);
// One line for each op, with the PTX line that it came from; a blank line between steps.
std::string listing(const LoweredKernel& kernel);

// Matches each warp's visits to the kernel's regions. The steps never depend on how the visits were cut into chunks.
// A shape that gives no register count gets the kernel's.
std::unique_ptr<KernelSource> lowered_source(std::shared_ptr<const LoweredKernel> kernel,
                                             std::shared_ptr<VisitSource> visits);

}  // namespace warpsim::ptx
