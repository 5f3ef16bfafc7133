// What the simulated GPUs say of themselves.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

const DeviceFacts& device_facts();
void require_device(int gpu);
// A recording says if the program could have adapted itself to the GPU.
void note_query();

// `attribute` is a cudaDeviceAttr. A feature that warpsim does not have is 0.
int device_attribute(int attribute, int gpu);
// Fills a cudaDeviceProp in the layout of that major version of CUDA.
void write_properties(void* properties, int gpu, int major);

}  // namespace warpsim::cudart
