#include "tools/libraries/random/sequences.h"

namespace warpsim::random {

#define GENERATOR(method, name, Value)                                                         \
  extern "C" __global__ void stand_in_curand_##method##_##name(const Order order) {            \
    generate_##method<Value>(order, std::uint64_t{blockIdx.x} * kRandomThreads + threadIdx.x); \
  }

GENERATOR(xorwow, u32, std::uint32_t)
GENERATOR(xorwow, f32, float)
GENERATOR(xorwow, f64, double)
GENERATOR(philox, u32, std::uint32_t)
GENERATOR(philox, f32, float)
GENERATOR(philox, f64, double)

}  // namespace warpsim::random
