#include "tests/capture/mock/card.h"

#include <array>
#include <cstring>

namespace warpsim::mock {
namespace {

CUpti_CallbackFunc subscriber = nullptr;

template <typename Value, typename Given>
CUresult give(Value* to, Given value) {
  *to = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)

}  // namespace

std::string kernel_name = "saxpy";
CUdevice current_device = 0;

void load_module(const std::string& cubin) {
  CUpti_ModuleResourceData module{1, cubin.size(), cubin.data()};
  CUpti_ResourceData resource{};
  resource.resourceDescriptor = &module;
  subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
}

void call(CUpti_CallbackId id, const char* name, const void* arguments, const std::function<void()>& effect) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{};
  data.functionName = name;
  data.functionParams = arguments;
  data.functionReturnValue = &result;
  subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  effect();
  data.callbackSite = CUPTI_API_EXIT;
  subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

}  // namespace warpsim::mock

using warpsim::mock::give;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter): NVIDIA's declarations
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  warpsim::mock::subscriber = callback;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) { return CUPTI_SUCCESS; }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, warpsim::mock::current_device); }
CUresult cuCtxGetId(CUcontext, unsigned long long* id) { return give(id, 1); }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int bytes, CUdevice) {
  std::strncpy(name, "a mock", static_cast<std::size_t>(bytes));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 8);
}

CUresult cuStreamCreate(CUstream*, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamGetAttribute(CUstream, CUstreamAttrID, CUstreamAttrValue*) { return CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus*) { return CUDA_SUCCESS; }

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) { return give(module, static_cast<void*>(function)); }
CUresult cuFuncGetName(const char** name, CUfunction) { return give(name, warpsim::mock::kernel_name.c_str()); }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) { return give(value, -1); }
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* bytes) {
  constexpr std::array<size_t, 5> kOffsets{0, 4, 8, 16, 24};
  if (index + 1 >= kOffsets.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = kOffsets.at(index);
  return give(bytes, kOffsets.at(index + 1) - *offset);
}

CUresult cuMemGetAddressRange(CUdeviceptr*, size_t*, CUdeviceptr) { return CUDA_ERROR_NOT_FOUND; }
CUresult cuPointerGetAttribute(void* type, CUpointer_attribute, CUdeviceptr) {
  return give(static_cast<CUmemorytype*>(type), CU_MEMORYTYPE_DEVICE);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  std::memcpy(warpsim::mock::pointer(to), warpsim::mock::pointer(from), bytes);
  return CUDA_SUCCESS;
}

// The mock's program leads to none of these. The captures from a card cover them.
constexpr CUresult kUnused = CUDA_ERROR_NOT_SUPPORTED;
CUresult cuGetErrorName(CUresult, const char**) { return kUnused; }
CUresult cuCtxGetLimit(size_t*, CUlimit) { return kUnused; }
CUresult cuStreamGetId(CUstream, unsigned long long*) { return kUnused; }
CUresult cuStreamGetFlags(CUstream, unsigned*) { return kUnused; }
CUresult cuStreamGetPriority(CUstream, int*) { return kUnused; }
CUresult cuKernelGetFunction(CUfunction*, CUkernel) { return kUnused; }
CUresult cuModuleGetGlobal(CUdeviceptr*, size_t*, CUmodule, const char*) { return kUnused; }
CUresult cuGraphGetNodes(CUgraph, CUgraphNode*, size_t*) { return kUnused; }
CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType*) { return kUnused; }
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode, CUgraphNode*, CUgraphEdgeData*, size_t*) { return kUnused; }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode, CUgraph*) { return kUnused; }
CUresult cuGraphKernelNodeGetParams(CUgraphNode, CUDA_KERNEL_NODE_PARAMS*) { return kUnused; }
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue*) { return kUnused; }
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode, CUDA_MEMCPY3D*) { return kUnused; }
CUresult cuGraphMemsetNodeGetParams(CUgraphNode, CUDA_MEMSET_NODE_PARAMS*) { return kUnused; }
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS*) { return kUnused; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
