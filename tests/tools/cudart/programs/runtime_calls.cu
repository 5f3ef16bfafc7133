// Scenarios that check themselves against CUDA's documentation. Those named `two_...` need two GPUs.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "scenarios.cuh"

#define OK(call) EXPECT((call) == cudaSuccess)

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

template <typename T>
__global__ void swap_pair(T* pair) {
  __shared__ T held[2];
  held[threadIdx.x] = pair[threadIdx.x];
  __syncthreads();
  pair[threadIdx.x] = held[1 - threadIdx.x];
}

static cudaStream_t new_stream() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  return stream;
}

static cudaGraph_t appending(int* number, std::initializer_list<int> digits) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (const int digit : digits) append<<<1, 1, 0, stream>>>(number, digit);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static int result_of(cudaGraphExec_t instance, int* number) {
  cudaMemset(number, 0, sizeof(int));
  OK(cudaGraphLaunch(instance, nullptr));
  return fetch(number);
}

SCENARIO(pools) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool, current;
  void *first, *second;
  const auto amount = [&](cudaMemPoolAttr attribute) {
    unsigned long long bytes = 1;
    OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaMallocFromPoolAsync(&first, 4096, pool, nullptr));
  OK(cudaDeviceSetMemPool(0, pool));
  OK(cudaMallocAsync(&second, 1024, nullptr));
  OK(cudaFreeAsync(first, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(amount(cudaMemPoolAttrUsedMemCurrent) == 1024 && amount(cudaMemPoolAttrUsedMemHigh) == 5120);
  OK(cudaFree(second));
  OK(cudaDeviceSynchronize());
  EXPECT(amount(cudaMemPoolAttrUsedMemCurrent) == 0);
  OK(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  EXPECT(current != pool && cudaMemPoolDestroy(current) == cudaErrorInvalidValue);
}

SCENARIO(stream_attributes) {
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaStreamAttrValue value{};
  int* number = device_zeros(1);
  int priority = 0;
  append<<<1, 1, 0, stream>>>(number, 1);
  value.priority = -2;
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value));
  append<<<1, 1, 0, stream>>>(number, 2);
  value.syncPolicy = cudaSyncPolicyYield;
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  OK(cudaStreamCopyAttributes(other, stream));
  OK(cudaStreamGetPriority(stream, &priority));
  value = {};
  OK(cudaStreamGetAttribute(other, cudaStreamAttributeSynchronizationPolicy, &value));
  EXPECT(priority == -2 && value.syncPolicy == cudaSyncPolicyYield && fetch(number) == 12);
}

SCENARIO(graph_queries) {
  int* number = device_zeros(1);
  cudaGraph_t graph = appending(number, {1, 2, 3}), clone;
  cudaGraphNode_t nodes[3], first[2], then[2], twin;
  cudaGraphNodeType type;
  cudaKernelNodeParams parameters;
  cudaGraphExec_t instance;
  size_t count = 3;
  OK(cudaGraphGetNodes(graph, nodes, &count));
#if CUDART_VERSION >= 13000
  OK(cudaGraphGetEdges(graph, first, then, nullptr, &(count = 2)));
#else
  OK(cudaGraphGetEdges(graph, first, then, &(count = 2)));
#endif
  EXPECT(count == 2 && first[0] == nodes[0] && then[0] == nodes[1] && then[1] == nodes[2]);
  OK(cudaGraphNodeGetType(nodes[1], &type));
  OK(cudaGraphKernelNodeGetParams(nodes[1], &parameters));
  EXPECT(type == cudaGraphNodeTypeKernel && parameters.func == append &&
         *static_cast<int*>(parameters.kernelParams[1]) == 2);

  OK(cudaGraphInstantiate(&instance, graph, 0));
  OK(cudaGraphNodeSetEnabled(instance, nodes[1], 0));
  EXPECT(result_of(instance, number) == 13);
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&twin, nodes[2], clone));
  OK(cudaGraphDestroyNode(twin));
  OK(cudaGraphGetNodes(clone, nullptr, &count));
  OK(cudaGraphInstantiate(&instance, clone, 0));
  EXPECT(count == 2 && result_of(instance, number) == 12);
}

SCENARIO(child_and_event_nodes) {
  int* number = device_zeros(1);
  cudaGraph_t graph;
  cudaGraphNode_t before, first, second, after;
  cudaGraphExec_t instance;
  cudaEvent_t start, stop;
  float milliseconds = 0;
  cudaEventCreate(&start), cudaEventCreate(&stop), cudaGraphCreate(&graph, 0);
  OK(cudaGraphAddEventRecordNode(&before, graph, nullptr, 0, start));
  OK(cudaGraphAddChildGraphNode(&first, graph, &before, 1, appending(number, {1, 2})));
  OK(cudaGraphAddChildGraphNode(&second, graph, &first, 1, appending(number, {3})));
  OK(cudaGraphAddEventRecordNode(&after, graph, &second, 1, stop));
  OK(cudaGraphInstantiate(&instance, graph, 0));
  EXPECT(result_of(instance, number) == 123);
  OK(cudaEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0);
  OK(cudaGraphExecChildGraphNodeSetParams(instance, first, appending(number, {7, 8})));
  EXPECT(cudaGraphExecChildGraphNodeSetParams(instance, first, appending(number, {9})) != cudaSuccess);
  EXPECT(result_of(instance, number) == 783);
}

SCENARIO(allocation_during_capture) {
  cudaStream_t stream = new_stream();
  const auto outcome = [&](cudaStreamCaptureMode mode, bool in_other_thread) {
    cudaGraph_t graph;
    cudaError_t code;
    void* memory;
    const auto allocate = [&] { code = cudaMalloc(&memory, 4); };
    OK(cudaStreamBeginCapture(stream, mode));
    in_other_thread ? std::thread(allocate).join() : allocate();
    EXPECT(cudaStreamEndCapture(stream, &graph) == (code ? cudaErrorStreamCaptureInvalidated : cudaSuccess));
    return code;
  };
  EXPECT(outcome(cudaStreamCaptureModeGlobal, false) == cudaErrorStreamCaptureUnsupported);
  EXPECT(outcome(cudaStreamCaptureModeGlobal, true) == cudaErrorStreamCaptureUnsupported);
  EXPECT(outcome(cudaStreamCaptureModeThreadLocal, false) == cudaErrorStreamCaptureUnsupported);
  OK(outcome(cudaStreamCaptureModeThreadLocal, true));
  OK(outcome(cudaStreamCaptureModeRelaxed, false));
}

SCENARIO(reset_clears_everything) {
  void *pinned, *managed;
  size_t stack = 0;
  cudaStream_t stream = new_stream();
  cudaMallocHost(&pinned, 4), cudaMallocManaged(&managed, 4), cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  OK(cudaDeviceReset());
  OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  EXPECT(stack == 1024 && cudaFreeHost(pinned) == cudaErrorInvalidValue && cudaFree(managed) == cudaErrorInvalidValue);
  EXPECT(cudaStreamSynchronize(stream) != cudaSuccess);  // NVIDIA's runtime may crash here instead
}

SCENARIO(shared_between_processes) {
  struct {
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
  } handles;
  int ends[2], status = 1;
  int* number = nullptr;
  cudaEvent_t event;
  EXPECT(pipe(ends) == 0);
  if (fork() == 0) {
    EXPECT(read(ends[0], &handles, sizeof handles) == sizeof handles);
    OK(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&number), handles.memory, cudaIpcMemLazyEnablePeerAccess));
    OK(cudaIpcOpenEventHandle(&event, handles.event));
    OK(cudaStreamWaitEvent(nullptr, event));
    append<<<1, 1>>>(number, 3);
    OK(cudaIpcCloseMemHandle(number));
    return;
  }
  append<<<1, 1>>>(number = device_zeros(1), 1);
  OK(cudaEventCreate(&event, cudaEventInterprocess | cudaEventDisableTiming));
  OK(cudaIpcGetMemHandle(&handles.memory, number));
  OK(cudaIpcGetEventHandle(&handles.event, event));
  append<<<1, 1>>>(number, 2);
  OK(cudaEventRecord(event));
  EXPECT(write(ends[1], &handles, sizeof handles) == sizeof handles);
  wait(&status);
  EXPECT(status == 0 && fetch(number) == 123);
  OK(cudaFree(number));
}

// Build it for sm_80.
SCENARIO(older_ptx) {
  cudaFuncAttributes attributes;
  int* pair = device_zeros(2);
  append<<<1, 1>>>(pair, 5);
  swap_pair<<<1, 2>>>(pair);
  OK(cudaFuncGetAttributes(&attributes, append));
  EXPECT(attributes.ptxVersion == 80 && fetch(pair + 1) == 5);
}

SCENARIO(fault_reaches_callbacks) {
  append<<<1, 1>>>(nullptr, 1);
  cudaLaunchHostFunc(
      nullptr, [](void*) { std::puts("host function"); }, nullptr);
  cudaStreamAddCallback(
      nullptr, [](cudaStream_t, cudaError_t status, void*) { SHOW(status); }, nullptr, 0);
  cudaDeviceSynchronize();
}

SCENARIO(fault_at_launch) {
  append<<<1, 1>>>(nullptr, 1);
  SHOW(cudaGetLastError());
}

SCENARIO(two_visible) {
  int count = -1;
  std::printf("%s ", cudaGetErrorName(cudaGetDeviceCount(&count)));
  VALUE(count);
}

SCENARIO(two_with_a_fault_on_one) {
  append<<<1, 1>>>(nullptr, 1);
  cudaSetDevice(1);
  int* number = device_zeros(1);
  append<<<1, 1>>>(number, 7);
  VALUE(fetch(number));
  OK(cudaDeviceReset());
  cudaSetDevice(0);
  SHOW(cudaDeviceSynchronize());
}

SCENARIO(two_as_peers) {
  int* number = device_zeros(1);
  cudaDeviceSynchronize(), cudaSetDevice(1);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  append<<<1, 1>>>(number, 7);
  OK(cudaDeviceDisablePeerAccess(0));
  VALUE(fetch(number));
  append<<<1, 1>>>(number, 7);
  SHOW(cudaDeviceSynchronize());
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
