// Scenarios for the driver API. Each prints only what goes wrong.
#include <cuda.h>

#include <cstring>
#include <thread>

#include "../../cudart/programs/scenarios.cuh"

#define OK(call) EXPECT((call) == CUDA_SUCCESS)

// add(values, amount) adds amount and `bias` to the thread's value.
constexpr const char* kAdd = R"(.version 7.0
.target sm_70
.address_size 64
.visible .global .u32 bias = 100;
.visible .entry add(.param .u64 values, .param .u32 amount) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [values];
  ld.param.u32 %r0, [amount];
  ld.global.u32 %r1, [bias];
  mov.u32 %r2, %tid.x;
  mad.wide.u32 %rd1, %r2, 4, %rd0;
  add.u32 %r3, %r0, %r1;
  red.add.u32 [%rd1], %r3;
  ret;
})";

constexpr const char* kCaller = R"(.version 7.0
.target sm_70
.address_size 64
.extern .func (.param .b32 result) seven();
.visible .entry put(.param .u64 value) {
  .reg .b32 %r;
  .reg .b64 %rd;
  .param .b32 got;
  call (got), seven, ();
  ld.param.b32 %r, [got];
  ld.param.u64 %rd, [value];
  st.u32 [%rd], %r;
  ret;
})";

constexpr const char* kCallee = R"(.version 7.0
.target sm_70
.address_size 64
.visible .func (.param .b32 result) seven() {
  st.param.b32 [result], 7;
  ret;
})";

__global__ void bump(int* value) { ++*value; }

CUcontext start() {
  CUcontext context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  return context;
}

CUcontext create_context() {
  CUcontext context;
#if CUDA_VERSION >= 13000
  OK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  OK(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

CUfunction load(const void* image, const char* name) {
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoadData(&module, image));
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUdeviceptr zeros(size_t count) {
  CUdeviceptr values;
  OK(cuMemAlloc(&values, count * sizeof(int)));
  OK(cuMemsetD32(values, 0, count));
  return values;
}

int value_at(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, sizeof(value)));
  return value;
}

CUresult launch(CUfunction add, CUdeviceptr values, int amount, unsigned threads = 1, CUstream stream = nullptr) {
  void* arguments[] = {&values, &amount};
  return cuLaunchKernel(add, 1, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr);
}

SCENARIO(needs_a_start_and_a_context) {
  int count = 0;
  CUdeviceptr values;
  EXPECT(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
  OK(cuInit(0));
  OK(cuDeviceGetCount(&count));
  EXPECT(count == 1);
  EXPECT(cuMemAlloc(&values, 4) == CUDA_ERROR_INVALID_CONTEXT);
  start();
  OK(cuMemAlloc(&values, 4));
  std::thread([&] { EXPECT(cuMemAlloc(&values, 4) == CUDA_ERROR_INVALID_CONTEXT); }).join();
}

SCENARIO(contexts_stack_and_free_their_memory) {
  CUcontext primary = start(), current;
  size_t before, during, after, total;
  OK(cuMemGetInfo(&before, &total));
  CUcontext own = create_context();
  zeros(1024);
  OK(cuMemGetInfo(&during, &total));
  OK(cuCtxGetCurrent(&current));
  EXPECT(current == own && during == before - 4096);
  OK(cuCtxDestroy(own));
  OK(cuCtxGetCurrent(&current));
  OK(cuMemGetInfo(&after, &total));
  EXPECT(current == primary && after == before);
  EXPECT(cuCtxPushCurrent(own) == CUDA_ERROR_INVALID_CONTEXT);
}

SCENARIO(shares_everything_with_the_runtime) {
  int* value = device_zeros(1);
  const auto address = reinterpret_cast<CUdeviceptr>(value);
  cudaStream_t stream;
  cudaFunction_t compiled;
  cudaStreamCreate(&stream);
  cudaGetFuncBySymbol(&compiled, reinterpret_cast<const void*>(bump));
  OK(launch(load(kAdd, "add"), address, 5, 1, stream));
  OK(launch(compiled, address, 0, 1, stream));
  bump<<<1, 1, 0, stream>>>(value);
  EXPECT(fetch(value) == 107);
  EXPECT(cuMemFree(address + 4) == CUDA_ERROR_INVALID_VALUE);
  EXPECT(cudaGetLastError() == cudaSuccess);
}

SCENARIO(modules_have_kernels_and_variables) {
  start();
  CUmodule module;
  CUfunction add;
  CUdeviceptr bias, values = zeros(32);
  size_t bytes;
  OK(cuModuleLoadData(&module, kAdd));
  EXPECT(cuModuleGetFunction(&add, module, "subtract") == CUDA_ERROR_NOT_FOUND);
  EXPECT(cuModuleGetGlobal(&bias, &bytes, module, "none") == CUDA_ERROR_NOT_FOUND);
  OK(cuModuleGetFunction(&add, module, "add"));
  OK(cuModuleGetGlobal(&bias, &bytes, module, "bias"));
  EXPECT(bytes == 4 && value_at(bias) == 100);
  OK(cuMemsetD32(bias, 20, 1));
  OK(launch(add, values, 3, 32));
  EXPECT(launch(add, values, 3, 1025) == CUDA_ERROR_INVALID_VALUE);
  OK(cuModuleUnload(module));
  EXPECT(value_at(values + 31 * 4) == 23);
  EXPECT(launch(add, values, 3) == CUDA_ERROR_INVALID_HANDLE);
}

SCENARIO(libraries_take_packed_arguments) {
  start();
  CUlibrary library;
  CUkernel kernel;
  CUfunction add;
  OK(cuLibraryLoadData(&library, kAdd, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "add"));
  OK(cuKernelGetFunction(&add, kernel));
  struct {
    CUdeviceptr values;
    int amount;
  } packed{zeros(1), 9};
  size_t bytes = 11;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  EXPECT(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra) == CUDA_ERROR_INVALID_VALUE);
  bytes = 12;
  OK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(value_at(packed.values) == 109);
}

SCENARIO(a_kernel_remembers_its_block_and_arguments) {
  start();
  CUfunction add = load(kAdd, "add");
  CUdeviceptr values = zeros(3);
  OK(cuFuncSetBlockShape(add, 2, 1, 1));
  OK(cuParamSetv(add, 0, &values, sizeof(values)));
  OK(cuParamSeti(add, 8, 1));
  OK(cuParamSetSize(add, 12));
  OK(cuLaunchGrid(add, 3, 1));
  EXPECT(value_at(values + 4) == 303 && value_at(values + 8) == 0);
}

SCENARIO(bad_ptx_fills_the_log) {
  start();
  CUmodule module;
  char log[256] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof(log))};
  EXPECT(cuModuleLoadDataEx(&module, ".version 7.0\nnonsense", 2, options, values) == CUDA_ERROR_INVALID_PTX);
  EXPECT(std::strstr(log, "nonsense") != nullptr);
  EXPECT(cuModuleLoad(&module, "/no/such/file") == CUDA_ERROR_FILE_NOT_FOUND);
}

SCENARIO(the_linker_joins_files) {
  start();
  CUlinkState link;
  void* image;
  OK(cuLinkCreate(0, nullptr, nullptr, &link));
  for (const char* text : {kCaller, kCallee})
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, const_cast<char*>(text), std::strlen(text) + 1, "", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &image, nullptr));
  const CUdeviceptr value = zeros(1);
  OK(launch(load(image, "put"), value, 0));
  OK(cuLinkDestroy(link));
  EXPECT(value_at(value) == 7);
}

// The test builds these with nvcc.
SCENARIO(files_load) {
  if (std::getenv("IMAGE") == nullptr) return;
  start();
  CUmodule module;
  CUfunction put;
  const CUdeviceptr value = zeros(1);
  std::vector<char> image(1 << 20);
  EXPECT(std::fread(image.data(), 1, image.size(), std::fopen(std::getenv("IMAGE"), "rb")) > 0);
  OK(cuModuleLoad(&module, std::getenv("IMAGE")));
  OK(cuModuleGetFunction(&put, module, "add"));
  OK(launch(put, value, 4));
  OK(launch(load(image.data(), "add"), value, 1));
  EXPECT(value_at(value) == 5);
}

SCENARIO(functions_are_found_by_name_and_version) {
  void *old_form, *new_form, *none;
  CUdriverProcAddressQueryResult result;
  OK(cuGetProcAddress("cuCtxCreate", &old_form, 11000, 0, &result));
  OK(cuGetProcAddress("cuCtxCreate", &new_form, 11040, 0, &result));
  EXPECT(old_form != nullptr && new_form != nullptr && old_form != new_form);
  cuGetProcAddress("cuNoSuchThing", &none, 12000, 0, &result);
  EXPECT(none == nullptr && result == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  decltype(&cuMemAlloc) allocate;
  OK(cuGetProcAddress("cuMemAlloc", reinterpret_cast<void**>(&allocate), 12000, 0, &result));
  start();
  CUdeviceptr values;
  OK(allocate(&values, 4));
  EXPECT(value_at(values) == 0);
  const char* name;
  OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name));
  EXPECT(std::string(name) == "CUDA_ERROR_NOT_FOUND");
}

SCENARIO(pointers_copies_and_fills) {
  start();
  const CUdeviceptr values = zeros(16);
  CUdeviceptr first;
  size_t bytes;
  CUmemorytype type;
  OK(cuMemGetAddressRange(&first, &bytes, values + 63));
  OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, values));
  EXPECT(first == values && bytes == 64 && type == CU_MEMORYTYPE_DEVICE);
  EXPECT(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(&type)) ==
         CUDA_ERROR_INVALID_VALUE);
  OK(cuMemsetD2D16(values, 16, 3, 2, 4));  // the first column of four rows
  int corner[2][2] = {};
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = values, copy.srcPitch = 16, copy.srcY = 2;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = corner, copy.dstPitch = 8;
  copy.WidthInBytes = 8, copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  EXPECT(corner[1][0] == 0x30003 && corner[1][1] == 0);
}

SCENARIO(virtual_memory_joins_and_aliases_pages) {
  start();
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  size_t page, before, after, total;
  CUmemGenericAllocationHandle pages;
  CUdeviceptr first;
  OK(cuMemGetInfo(&before, &total));
  OK(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT(cuMemCreate(&pages, page - 1, &properties, 0) == CUDA_ERROR_INVALID_VALUE);
  OK(cuMemCreate(&pages, page, &properties, 0));
  OK(cuMemAddressReserve(&first, 2 * page, 0, 0, 0));
  OK(cuMemMap(first, page, 0, pages, 0));
  OK(cuMemMap(first + page, page, 0, pages, 0));
  EXPECT(cuMemMap(first + 2 * page, page, 0, pages, 0) == CUDA_ERROR_INVALID_VALUE);
  OK(cuMemRelease(pages));
  EXPECT(cuMemsetD32(first, 1, 1) != CUDA_SUCCESS);
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cuMemSetAccess(first, 2 * page, &access, 1));
  OK(launch(load(kAdd, "add"), first + page - 4, 1, 2));  // across the seam
  EXPECT(value_at(first) == 101 && value_at(first + 2 * page - 4) == 101 && value_at(first + 4) == 0);
  OK(cuMemGetInfo(&after, &total));
  EXPECT(after == before - page);
  EXPECT(cuMemAddressFree(first, 2 * page) == CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(first, 2 * page));
  OK(cuMemAddressFree(first, 2 * page));
  OK(cuMemGetInfo(&after, &total));
  EXPECT(after == before);
}

SCENARIO(streams_events_and_graphs) {
  start();
  CUfunction add = load(kAdd, "add");
  CUdeviceptr value = zeros(1);
  CUstream stream;
  CUevent begin, end;
  CUgraph graph;
  CUgraphExec instance;
  CUgraphNode captured, added;
  size_t count = 1;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuCtxSynchronize());
  OK(cuEventCreate(&begin, 0));
  OK(cuEventCreate(&end, 0));
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(launch(add, value, 1, 1, stream));
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphGetNodes(graph, &captured, &count));
  int amount = 10;
  void* arguments[] = {&value, &amount};
  const CUDA_KERNEL_NODE_PARAMS node{add, 1, 1, 1, 1, 1, 1, 0, arguments};
  OK(cuGraphAddKernelNode(&added, graph, &captured, 1, &node));
  OK(cuGraphInstantiate(&instance, graph, 0));
  OK(cuEventRecord(begin, stream));
  OK(cuGraphLaunch(instance, stream));
  OK(cuGraphLaunch(instance, stream));
  OK(cuEventRecord(end, stream));
  OK(cuEventSynchronize(end));
  float milliseconds = 0;
  OK(cuEventElapsedTime(&milliseconds, begin, end));
  EXPECT(value_at(value) == 2 * (101 + 110) && milliseconds > 0.001f && milliseconds < 1);
}

SCENARIO(occupancy_is_the_runtimes) {
  cudaFunction_t function;
  int grid, block, runtime_grid, runtime_block, registers;
  cudaFuncAttributes attributes;
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(bump));
  cudaFuncGetAttributes(&attributes, bump);
  cudaOccupancyMaxPotentialBlockSize(&runtime_grid, &runtime_block, bump, 0, 300);
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 300));
  OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
  EXPECT(grid == runtime_grid && block == runtime_block && block == 256 && registers == attributes.numRegs);
}

__global__ void sample(cudaTextureObject_t texture, int* value) { *value = tex2D<int>(texture, 1, 1); }

SCENARIO(a_texture_reads_an_array) {
  start();
  int texels[2][2] = {{1, 2}, {3, 4}};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_SIGNED_INT32, 1};
  OK(cuArrayCreate(&resource.res.array.hArray, &shape));
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = 8;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
  copy.WidthInBytes = 8, copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  int* value = device_zeros(1);
  sample<<<1, 1>>>(texture, value);
  EXPECT(fetch(value) == 4);
}

SCENARIO(a_tensor_map_can_move) {
  start();
  const cuuint64_t sizes[] = {64}, strides[] = {0};
  const cuuint32_t box[] = {16}, steps[] = {1};
  const auto encode = [&](CUtensorMap& map, CUdeviceptr base) {
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, reinterpret_cast<void*>(base), sizes, strides,
                                  box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUtensorMap moved, direct;
  const CUdeviceptr first = zeros(64), second = zeros(64);
  EXPECT(encode(moved, first + 8) == CUDA_ERROR_INVALID_VALUE);
  OK(encode(moved, first));
  OK(encode(direct, second));
  OK(cuTensorMapReplaceAddress(&moved, reinterpret_cast<void*>(second)));
  EXPECT(std::memcmp(&moved, &direct, sizeof(moved)) == 0);
}

SCENARIO(unsupported_call) {
  start();
  EXPECT(cuMipmappedArrayDestroy(nullptr) == CUDA_ERROR_NOT_SUPPORTED);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
