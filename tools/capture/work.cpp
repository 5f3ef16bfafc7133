#include "tools/capture/work.h"

#include <cstring>

namespace warpsim::capturing {
namespace {

CUfunction function_of(const CUDA_KERNEL_NODE_PARAMS& launch) {
  CUfunction function = launch.func;
  CUmodule module = nullptr;
  if (function != nullptr && cuFuncGetModule(&module, function) == CUDA_SUCCESS) return function;
  require(cuKernelGetFunction(&function, function != nullptr ? reinterpret_cast<CUkernel>(function) : launch.kern),
          "find a kernel");
  return function;
}

std::string parameters_of(CUfunction function, const CUDA_KERNEL_NODE_PARAMS& launch) {
  const char* packed = nullptr;
  std::size_t offset = 0, bytes = 0;
  for (void** option = launch.extra; option != nullptr && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(option[1]);
    if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<const std::size_t*>(option[1]);
  }
  if (packed != nullptr) return {packed, bytes};
  std::string parameters;
  for (std::size_t index = 0;
       launch.kernelParams != nullptr && cuFuncGetParamInfo(function, index, &offset, &bytes) == CUDA_SUCCESS;
       ++index) {
    parameters.resize(std::max(parameters.size(), offset + bytes));
    std::memcpy(&parameters[offset], launch.kernelParams[index], bytes);
  }
  return parameters;
}

int attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  require(cuFuncGetAttribute(&value, which, function), "describe a kernel");
  return value;
}

void apply(const CUlaunchAttribute& attribute, wcap::Kernel& kernel) {
  const CUlaunchAttributeValue& value = attribute.value;
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0)
    kernel.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) kernel.cooperative = value.cooperative != 0;
  if (attribute.id != CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || value.accessPolicyWindow.num_bytes == 0) return;
  const CUaccessPolicyWindow& window = value.accessPolicyWindow;
  std::size_t set_aside = 0;
  cuCtxGetLimit(&set_aside, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
  kernel.window = {reinterpret_cast<Address>(window.base_ptr),        window.num_bytes, set_aside,
                   static_cast<std::uint32_t>(window.hitRatio * 100), window.hitProp,   window.missProp};
}

enum class Place : std::uint8_t { pageable, pinned, device };

Place place_of(Address address) {
  CUmemorytype type{};
  if (cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) != CUDA_SUCCESS) return Place::pageable;
  return type == CU_MEMORYTYPE_HOST ? Place::pinned : Place::device;
}

}  // namespace

Work kernel_work(const CUDA_KERNEL_NODE_PARAMS& launch, std::span<const CUlaunchAttribute> attributes) {
  CUfunction function = function_of(launch);
  const char* name = "";
  require(cuFuncGetName(&name, function), "name a kernel");
  wcap::Kernel kernel{.name = name,
                      .grid = {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                      .block = {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                      .dynamic_shared_bytes = launch.sharedMemBytes,
                      .carveout_percent = attribute_of(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
                      .parameters = parameters_of(function, launch)};
  constexpr std::array kClusterSides{CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                     CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                     CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
  for (std::size_t axis = 0; axis < kClusterSides.size(); ++axis)
    kernel.cluster[axis] = static_cast<std::uint32_t>(std::max(attribute_of(function, kClusterSides[axis]), 1));
  for (const CUlaunchAttribute& attribute : attributes) apply(attribute, kernel);
  return {function, std::move(kernel)};
}

CUlaunchAttribute window_of(CUstream stream) {
  CUlaunchAttribute window{.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
  cuStreamGetAttribute(stream, window.id, &window.value);
  return window;
}

// A copy between two places on the host counts as one to the host.
wcap::Transfer copy_of(Address to, Address from, std::uint64_t bytes) {
  using enum wcap::Direction;
  const Place target = place_of(to), source = place_of(from);
  return {.direction = target != Place::device   ? to_host
                       : source == Place::device ? on_device
                                                 : to_device,
          .to = to,
          .from = from,
          .width = bytes,
          .pinned = target != Place::pageable && source != Place::pageable};
}

std::optional<wcap::Transfer> copy_of(const CUDA_MEMCPY2D& copy) {
  if (copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY) return std::nullopt;
  const Address to =
      copy.dstMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(copy.dstHost) : copy.dstDevice;
  const Address from =
      copy.srcMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(copy.srcHost) : copy.srcDevice;
  wcap::Transfer transfer = copy_of(to + copy.dstY * copy.dstPitch + copy.dstXInBytes,
                                    from + copy.srcY * copy.srcPitch + copy.srcXInBytes, copy.WidthInBytes);
  transfer.rows = copy.Height;
  transfer.to_pitch = copy.dstPitch;
  transfer.from_pitch = copy.srcPitch;
  return transfer;
}

wcap::Transfer fill_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return {.direction = wcap::Direction::fill,
          .to = fill.dst,
          .width = fill.width * fill.elementSize,
          .rows = fill.height,
          .to_pitch = fill.pitch,
          .pattern = std::string(reinterpret_cast<const char*>(&fill.value), fill.elementSize)};
}

}  // namespace warpsim::capturing
