// The driver's first way to launch, in which a kernel remembers its block and its arguments. PyCUDA still uses it.
#include <map>

#include "tools/cudart/client/registry.h"
#include "tools/driver/api/entry.h"
#include "tools/driver/api/launches.h"

namespace warpsim::cudart {
namespace {

constexpr std::size_t kMostParameterBytes = 32764;

struct NextLaunch {
  dim3 block;
  unsigned shared_bytes = 0;
  std::size_t parameter_bytes = 0;
  std::vector<std::byte> parameters;
};

NextLaunch& next_launch_of(const void* kernel) {
  static auto* const kLaunches = new std::map<Handle, NextLaunch>;
  return (*kLaunches)[kernel_at(kernel).handle];
}

void set_block_shape(const void* kernel, int x, int y, int z) {
  require(x > 0 && y > 0 && z > 0);
  next_launch_of(kernel).block = dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
}

void set_shared_size(const void* kernel, unsigned bytes) { next_launch_of(kernel).shared_bytes = bytes; }

void set_parameter_size(const void* kernel, unsigned bytes) {
  require(bytes <= kMostParameterBytes);
  next_launch_of(kernel).parameter_bytes = bytes;
}

void set_parameter_bytes(const void* kernel, unsigned offset, const void* value, unsigned bytes) {
  const std::size_t end = std::size_t{offset} + bytes;
  require(value != nullptr && end <= kMostParameterBytes);
  std::vector<std::byte>& parameters = next_launch_of(kernel).parameters;
  parameters.resize(std::max(parameters.size(), end));
  std::memcpy(parameters.data() + offset, value, bytes);
}

template <typename Number>
void set_parameter(const void* kernel, unsigned offset, Number value) {
  set_parameter_bytes(kernel, offset, &value, sizeof(value));
}

cudaError_t launch_grid_in(const void* kernel, unsigned width, unsigned height, cudaStream_t stream) {
  NextLaunch& next = next_launch_of(kernel);
  next.parameters.resize(std::max(next.parameters.size(), next.parameter_bytes));
  std::array<void*, 5> packed{CU_LAUNCH_PARAM_BUFFER_POINTER, next.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                              &next.parameter_bytes, CU_LAUNCH_PARAM_END};
  return cudaLaunchKernel(kernel, {width, height}, next.block, argument_list(kernel, nullptr, packed.data()).data(),
                          next.shared_bytes, stream);
}

cudaError_t launch_grid(const void* kernel, unsigned width, unsigned height) {
  return launch_grid_in(kernel, width, height, nullptr);
}

cudaError_t launch_one_block(const void* kernel) { return launch_grid(kernel, 1, 1); }

}  // namespace

WARPSIM_DRIVER(cuFuncSetBlockShape, context, set_block_shape);
WARPSIM_DRIVER(cuFuncSetSharedSize, context, set_shared_size);
WARPSIM_DRIVER(cuParamSetSize, context, set_parameter_size);
WARPSIM_DRIVER(cuParamSetv, context, set_parameter_bytes);
WARPSIM_DRIVER(cuParamSeti, context, set_parameter<unsigned>);
WARPSIM_DRIVER(cuParamSetf, context, set_parameter<float>);
WARPSIM_DRIVER(cuLaunch, context, launch_one_block);
WARPSIM_DRIVER(cuLaunchGrid, context, launch_grid);
WARPSIM_DRIVER(cuLaunchGridAsync, context, launch_grid_in);

}  // namespace warpsim::cudart
