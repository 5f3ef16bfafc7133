// The driver's general description of a copy, as the runtime's.
#pragma once

#include "tools/driver/api/entry.h"

namespace warpsim::cudart {

cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy);

}  // namespace warpsim::cudart
