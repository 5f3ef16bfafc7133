// Launches, the attributes of kernels, and occupancy. A CUfunction and a CUkernel are the same handle.
#include "tools/driver/api/launches.h"

#include <algorithm>

#include "tools/cudart/client/device.h"
#include "tools/cudart/client/registry.h"
#include "tools/driver/api/contexts.h"

namespace warpsim::cudart {
namespace {

cudaError_t launch_kernel(const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream,
                          void** arguments, void** extra) {
  return cudaLaunchKernel(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                          argument_list(kernel, arguments, extra).data(), shared_bytes, stream);
}

cudaError_t launch_cooperative(const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream,
                               void** arguments) {
  return cudaLaunchCooperativeKernel(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                     shared_bytes, stream);
}

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& given) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(given.attrs),
          given.numAttrs};
}

cudaError_t launch_extended(const CUlaunchConfig* given, const void* kernel, void** arguments, void** extra) {
  const cudaLaunchConfig_t config = runtime_config(at(given));
  return cudaLaunchKernelExC(&config, kernel, argument_list(kernel, arguments, extra).data());
}

void get_function_attribute(int* value, CUfunction_attribute attribute, const void* kernel) {
  cudaFuncAttributes all{};
  check(cudaFuncGetAttributes(&all, kernel));
  // In the order of CUfunction_attribute.
  const std::array values{all.maxThreadsPerBlock,
                          static_cast<int>(all.sharedSizeBytes),
                          static_cast<int>(all.constSizeBytes),
                          static_cast<int>(all.localSizeBytes),
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout,
                          all.clusterDimMustBeSet,
                          all.requiredClusterWidth,
                          all.requiredClusterHeight,
                          all.requiredClusterDepth,
                          all.nonPortableClusterSizeAllowed,
                          all.clusterSchedulingPolicyPreference};
  require(static_cast<std::size_t>(attribute) < values.size());
  at(value) = values.at(attribute);
}

void get_kernel_attribute(int* value, CUfunction_attribute attribute, const void* kernel, int gpu) {
  const OnGpu scope(gpu);
  get_function_attribute(value, attribute, kernel);
}

cudaError_t set_kernel_attribute(cudaFuncAttribute attribute, int value, const void* kernel, int gpu) {
  const OnGpu scope(gpu);
  return cudaFuncSetAttribute(kernel, attribute, value);
}

cudaError_t set_kernel_cache(const void* kernel, cudaFuncCache preference, int gpu) {
  const OnGpu scope(gpu);
  return cudaFuncSetCacheConfig(kernel, preference);
}

void load_function(const void* kernel) { kernel_at(kernel); }

void get_function_of_kernel(const void** function, const void* kernel) {
  kernel_at(kernel);
  at(function) = kernel;
}

void is_function_loaded(int* loaded, const void* kernel) {
  kernel_at(kernel);
  at(loaded) = 1;
}

void get_function_name(const char** name, const void* kernel) { at(name) = kernel_at(kernel).name.c_str(); }

void get_parameter(const void* kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  const std::vector<ParameterFacts>& parameters = kernel_at(kernel).parameters;
  require(index < parameters.size());
  at(offset) = parameters[index].offset;
  if (bytes != nullptr) *bytes = parameters[index].bytes;
}

// The largest block of those that put the most threads on an SM.
void best_block_size(int* grid, int* block, const void* kernel, CUoccupancyB2DSize shared_for, std::size_t shared_bytes,
                     int limit) {
  require(limit >= 0);
  int most = 0, most_blocks = 0;
  get_function_attribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  if (limit > 0) most = std::min(most, limit);
  at(block) = 0;
  for (int warps = (most + 31) / 32; warps > 0; --warps) {
    const int threads = std::min(warps * 32, most);
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                        shared_for != nullptr ? shared_for(threads) : shared_bytes));
    if (blocks * threads <= most_blocks * *block) continue;
    most_blocks = blocks;
    *block = threads;
  }
  at(grid) = most_blocks * device_facts().sms;
}

template <auto Question>
cudaError_t ask_about_clusters(int* answer, const void* kernel, const CUlaunchConfig* given) {
  const cudaLaunchConfig_t config = runtime_config(at(given));
  return Question(answer, kernel, &config);
}

}  // namespace

std::vector<void*> argument_list(const void* kernel, void** arguments, void** extra) {
  const std::vector<ParameterFacts>& parameters = kernel_at(kernel).parameters;
  if (parameters.empty()) return {};
  require((arguments == nullptr) != (extra == nullptr));
  if (arguments != nullptr) return std::vector<void*>(arguments, arguments + parameters.size());
  std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    require(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = at(static_cast<std::size_t*>(extra[1]));
  }
  require(buffer != nullptr && size >= parameters.back().offset + parameters.back().bytes);
  std::vector<void*> list;
  for (const ParameterFacts& parameter : parameters) list.push_back(buffer + parameter.offset);
  return list;
}

WARPSIM_DRIVER_IN_STREAM(cuLaunchKernel, _ptsz, launch_kernel);
WARPSIM_DRIVER_IN_STREAM(cuLaunchKernelEx, _ptsz, launch_extended);
WARPSIM_DRIVER_IN_STREAM(cuLaunchCooperativeKernel, _ptsz, launch_cooperative);

WARPSIM_DRIVER(cuFuncGetAttribute, context, get_function_attribute);
WARPSIM_DRIVER(cuFuncSetAttribute, context, cudaFuncSetAttribute);
WARPSIM_DRIVER(cuFuncSetCacheConfig, context, cudaFuncSetCacheConfig);
WARPSIM_DRIVER(cuFuncSetSharedMemConfig, context, cudaFuncSetSharedMemConfig);
WARPSIM_DRIVER(cuFuncGetName, start, get_function_name);
WARPSIM_DRIVER(cuFuncGetParamInfo, start, get_parameter);
WARPSIM_DRIVER(cuFuncLoad, context, load_function);
WARPSIM_DRIVER(cuFuncIsLoaded, context, is_function_loaded);
WARPSIM_DRIVER(cuKernelGetFunction, context, get_function_of_kernel);
WARPSIM_DRIVER(cuKernelGetAttribute, start, get_kernel_attribute);
WARPSIM_DRIVER(cuKernelSetAttribute, start, set_kernel_attribute);
WARPSIM_DRIVER(cuKernelSetCacheConfig, start, set_kernel_cache);
WARPSIM_DRIVER(cuKernelGetName, start, get_function_name);
WARPSIM_DRIVER(cuKernelGetParamInfo, start, get_parameter);

WARPSIM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, context, cudaOccupancyMaxActiveBlocksPerMultiprocessor);
WARPSIM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, context,
               cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
WARPSIM_DRIVER(cuOccupancyAvailableDynamicSMemPerBlock, context, cudaOccupancyAvailableDynamicSMemPerBlock);
WARPSIM_DRIVER(cuOccupancyMaxPotentialBlockSize, context, best_block_size);
WARPSIM_DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, context, best_block_size);
WARPSIM_DRIVER(cuOccupancyMaxActiveClusters, context, ask_about_clusters<cudaOccupancyMaxActiveClusters>);
WARPSIM_DRIVER(cuOccupancyMaxPotentialClusterSize, context, ask_about_clusters<cudaOccupancyMaxPotentialClusterSize>);

}  // namespace warpsim::cudart
