// Graphs, which are the runtime's. The descriptions of memset and host nodes have the same layout in both APIs.
#include "tools/cudart/client/versions/shared.h"
#include "tools/driver/api/copies.h"
#include "tools/driver/api/launches.h"

namespace warpsim::cudart {
namespace {

// Each of these gives the runtime's description of a node to `use`.
template <typename Use>
cudaError_t with_node(const CUDA_KERNEL_NODE_PARAMS* given, const Use& use) {
  void* const kernel = at(given).func != nullptr ? static_cast<void*>(given->func) : given->kern;
  std::vector<void*> arguments = argument_list(kernel, given->kernelParams, given->extra);
  const cudaKernelNodeParams node{kernel,
                                  {given->gridDimX, given->gridDimY, given->gridDimZ},
                                  {given->blockDimX, given->blockDimY, given->blockDimZ},
                                  given->sharedMemBytes,
                                  arguments.data(),
                                  nullptr};
  return use(&node);
}

template <typename Use>
cudaError_t with_node(const CUDA_MEMCPY3D* given, const Use& use) {
  const cudaMemcpy3DParms node = runtime_copy(at(given));
  return use(&node);
}

template <auto Add, typename Description>
cudaError_t add_converted(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
                          const Description* given) {
  return with_node(given, [&](const auto* node) { return Add(added, graph, after, count, node); });
}

template <auto Set, typename Description>
cudaError_t set_converted(cudaGraphNode_t old, const Description* given) {
  return with_node(given, [&](const auto* node) { return Set(old, node); });
}

template <auto Set, typename Description>
cudaError_t set_converted_in(cudaGraphExec_t instance, cudaGraphNode_t old, const Description* given) {
  return with_node(given, [&](const auto* node) { return Set(instance, old, node); });
}

constexpr auto kAddKernel = add_converted<cudaGraphAddKernelNode, CUDA_KERNEL_NODE_PARAMS>;
constexpr auto kSetKernel = set_converted<cudaGraphKernelNodeSetParams, CUDA_KERNEL_NODE_PARAMS>;
constexpr auto kSetKernelIn = set_converted_in<cudaGraphExecKernelNodeSetParams, CUDA_KERNEL_NODE_PARAMS>;
constexpr auto kAddCopy = add_converted<cudaGraphAddMemcpyNode, CUDA_MEMCPY3D>;
constexpr auto kSetCopy = set_converted<cudaGraphMemcpyNodeSetParams, CUDA_MEMCPY3D>;
constexpr auto kSetCopyIn = set_converted_in<cudaGraphExecMemcpyNodeSetParams, CUDA_MEMCPY3D>;

// CUDA 12.3 gave each of these a second form, with data on the edges.
template <typename Change>
cudaError_t edit_edges(cudaGraph_t /*graph*/, const cudaGraphNode_t* first, const cudaGraphNode_t* then,
                       std::size_t count) {
  return change_edges<Change>(first, then, count);
}

template <typename Change>
cudaError_t edit_edges_v2(cudaGraph_t /*graph*/, const cudaGraphNode_t* first, const cudaGraphNode_t* then,
                          const void* /*edge_data*/, std::size_t count) {
  return change_edges<Change>(first, then, count);
}

cudaError_t list_edges(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, std::size_t* count) {
  return get_edges(graph, first, then, nullptr, count);
}

template <auto List>
cudaError_t list_neighbours(cudaGraphNode_t node, cudaGraphNode_t* nodes, std::size_t* count) {
  return List(node, nodes, nullptr, count);
}

cudaError_t describe_capture(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** nodes, std::size_t* count) {
  return get_capture_info(stream, status, id, graph, nodes, nullptr, count);
}

cudaError_t update_capture_v2(cudaStream_t stream, const cudaGraphNode_t* nodes, const void* /*edge_data*/,
                              std::size_t count, unsigned flags) {
  return update_capture(stream, nodes, count, flags);
}

cudaError_t instantiate_plainly(cudaGraphExec_t* instance, cudaGraph_t graph) {
  return cudaGraphInstantiateWithFlags(instance, graph, 0);
}

}  // namespace

WARPSIM_DRIVER_IN_STREAM(cuStreamBeginCapture_v2, _ptsz, cudaStreamBeginCapture);
WARPSIM_DRIVER_IN_STREAM(cuStreamEndCapture, _ptsz, cudaStreamEndCapture);
WARPSIM_DRIVER_IN_STREAM(cuStreamIsCapturing, _ptsz, cudaStreamIsCapturing);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetCaptureInfo_v2, _ptsz, describe_capture);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetCaptureInfo_v3, _ptsz, get_capture_info);
WARPSIM_DRIVER_IN_STREAM(cuStreamUpdateCaptureDependencies, _ptsz, update_capture);
WARPSIM_DRIVER_IN_STREAM(cuStreamUpdateCaptureDependencies_v2, _ptsz, update_capture_v2);
WARPSIM_DRIVER(cuThreadExchangeStreamCaptureMode, start, cudaThreadExchangeStreamCaptureMode);

WARPSIM_DRIVER(cuGraphCreate, start, cudaGraphCreate);
WARPSIM_DRIVER(cuGraphClone, start, cudaGraphClone);
WARPSIM_DRIVER(cuGraphDestroy, start, cudaGraphDestroy);
WARPSIM_DRIVER(cuGraphGetNodes, start, cudaGraphGetNodes);
WARPSIM_DRIVER(cuGraphGetRootNodes, start, cudaGraphGetRootNodes);
WARPSIM_DRIVER(cuGraphNodeGetType, start, cudaGraphNodeGetType);
WARPSIM_DRIVER(cuGraphDestroyNode, start, cudaGraphDestroyNode);
WARPSIM_DRIVER(cuGraphAddDependencies, start, edit_edges<AddDependency>);
WARPSIM_DRIVER(cuGraphAddDependencies_v2, start, edit_edges_v2<AddDependency>);
WARPSIM_DRIVER(cuGraphRemoveDependencies, start, edit_edges<RemoveDependency>);
WARPSIM_DRIVER(cuGraphRemoveDependencies_v2, start, edit_edges_v2<RemoveDependency>);
WARPSIM_DRIVER(cuGraphGetEdges, start, list_edges);
WARPSIM_DRIVER(cuGraphGetEdges_v2, start, get_edges);
WARPSIM_DRIVER(cuGraphNodeGetDependencies, start, list_neighbours<get_dependencies>);
WARPSIM_DRIVER(cuGraphNodeGetDependencies_v2, start, get_dependencies);
WARPSIM_DRIVER(cuGraphNodeGetDependentNodes, start, list_neighbours<get_dependents>);
WARPSIM_DRIVER(cuGraphNodeGetDependentNodes_v2, start, get_dependents);
WARPSIM_DRIVER(cuGraphNodeFindInClone, start, cudaGraphNodeFindInClone);
WARPSIM_DRIVER(cuGraphNodeGetEnabled, start, cudaGraphNodeGetEnabled);
WARPSIM_DRIVER(cuGraphNodeSetEnabled, start, cudaGraphNodeSetEnabled);
WARPSIM_DRIVER(cuGraphChildGraphNodeGetGraph, start, cudaGraphChildGraphNodeGetGraph);
WARPSIM_DRIVER(cuGraphMemsetNodeGetParams, start, cudaGraphMemsetNodeGetParams);
WARPSIM_DRIVER(cuGraphHostNodeGetParams, start, cudaGraphHostNodeGetParams);
WARPSIM_DRIVER(cuGraphEventRecordNodeGetEvent, start, cudaGraphEventRecordNodeGetEvent);
WARPSIM_DRIVER(cuGraphEventRecordNodeSetEvent, start, cudaGraphEventRecordNodeSetEvent);
WARPSIM_DRIVER(cuGraphEventWaitNodeGetEvent, start, cudaGraphEventWaitNodeGetEvent);
WARPSIM_DRIVER(cuGraphEventWaitNodeSetEvent, start, cudaGraphEventWaitNodeSetEvent);

WARPSIM_DRIVER(cuGraphAddKernelNode, context, kAddKernel);
WARPSIM_DRIVER(cuGraphAddKernelNode_v2, context, kAddKernel);
WARPSIM_DRIVER(cuGraphAddMemcpyNode, start, kAddCopy);
WARPSIM_DRIVER(cuGraphAddMemsetNode, start, cudaGraphAddMemsetNode);
WARPSIM_DRIVER(cuGraphAddHostNode, start, cudaGraphAddHostNode);
WARPSIM_DRIVER(cuGraphAddEmptyNode, start, cudaGraphAddEmptyNode);
WARPSIM_DRIVER(cuGraphAddChildGraphNode, start, cudaGraphAddChildGraphNode);
WARPSIM_DRIVER(cuGraphAddEventRecordNode, start, cudaGraphAddEventRecordNode);
WARPSIM_DRIVER(cuGraphAddEventWaitNode, start, cudaGraphAddEventWaitNode);
WARPSIM_DRIVER(cuGraphKernelNodeSetParams_v2, context, kSetKernel);
WARPSIM_DRIVER(cuGraphMemcpyNodeSetParams, start, kSetCopy);
WARPSIM_DRIVER(cuGraphMemsetNodeSetParams, start, cudaGraphMemsetNodeSetParams);
WARPSIM_DRIVER(cuGraphHostNodeSetParams, start, cudaGraphHostNodeSetParams);

WARPSIM_DRIVER(cuGraphInstantiate_v2, context, instantiate_plainly);
WARPSIM_DRIVER(cuGraphInstantiateWithFlags, context, cudaGraphInstantiateWithFlags);
WARPSIM_DRIVER(cuGraphExecUpdate_v2, start, cudaGraphExecUpdate);
WARPSIM_DRIVER(cuGraphExecKernelNodeSetParams_v2, context, kSetKernelIn);
WARPSIM_DRIVER(cuGraphExecMemcpyNodeSetParams, start, kSetCopyIn);
WARPSIM_DRIVER(cuGraphExecMemsetNodeSetParams, start, cudaGraphExecMemsetNodeSetParams);
WARPSIM_DRIVER(cuGraphExecHostNodeSetParams, start, cudaGraphExecHostNodeSetParams);
WARPSIM_DRIVER(cuGraphExecDestroy, start, cudaGraphExecDestroy);
WARPSIM_DRIVER_IN_STREAM(cuGraphUpload, _ptsz, cudaGraphUpload);
WARPSIM_DRIVER_IN_STREAM(cuGraphLaunch, _ptsz, cudaGraphLaunch);

}  // namespace warpsim::cudart
