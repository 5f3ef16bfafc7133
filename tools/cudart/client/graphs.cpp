// Graphs, whether captured from streams or built node by node.
#include <cuda_runtime_api.h>

#include <map>

#include "tools/cudart/client/memory.h"
#include "tools/cudart/client/registry.h"

namespace warpsim::cudart {
namespace {

// Each of these puts a command at the target, and returns the node's handle.
Handle place(const Target& target, const cudaKernelNodeParams& node) {
  if (node.extra != nullptr) unsupported("a kernel node whose arguments are in `extra`");
  const RegisteredKernel& kernel = kernel_at(node.func);
  const LaunchConfig config{.kernel = kernel.handle,
                            .grid = dims(node.gridDim),
                            .block = dims(node.blockDim),
                            .shared_bytes = node.sharedMemBytes};
  return ask(Launch{config, target}, pack_arguments(kernel, node.kernelParams)).value;
}

Handle place(const Target& target, Copy copy) {
  require(copy.extent.width > 0 && copy.extent.height > 0 && copy.extent.depth > 0);
  copy.asynchronous = true;
  copy.target = target;
  return ask(copy).value;
}

Handle place(const Target& target, const cudaMemcpy3DParms& node) { return place(target, volume_copy(node)); }

Handle place(const Target& target, const cudaMemsetParams& node) {
  require(node.width > 0 && node.height > 0);
  const Extent extent{node.width * node.elementSize, node.height};
  return ask(Fill{{number_of(node.dst), node.pitch}, extent, node.value, node.elementSize, true, target}).value;
}

Handle place(const Target& target, const cudaHostNodeParams& node) {
  return ask(HostCall{number_of(node.fn), number_of(node.userData), target}).value;
}

template <typename Request>
Handle place(const Target& target, Request request) {
  request.target = target;
  return ask(request).value;
}

Handle place(const Target& target, FreeInStream request) {
  request.graph = target.graph;
  return ask(request).value;
}

Handle place(const Target& target, cudaMemAllocNodeParams* node) {
  require(node->bytesize > 0 && node->poolProps.location.type == cudaMemLocationTypeDevice);
  const Message answer = ask(AllocateInStream{node->bytesize, 0, node->poolProps.location.id, target.graph});
  node->dptr = pointer_to(answer.value);
  return from_bytes<Handle>(answer.body);
}

std::map<cudaGraphExec_t, unsigned long long>& instance_flags() {
  static auto* const kFlags = new std::map<cudaGraphExec_t, unsigned long long>;
  return *kFlags;
}

template <typename Parameters>
void add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count,
              const Parameters& parameters) {
  require(node != nullptr && graph != nullptr && (count == 0 || after != nullptr));
  const Handle added = place({.graph = number_of(graph)}, parameters);
  for (cudaGraphNode_t first : std::span(after, count)) ask(AddDependency{number_of(first), added});
  *node = pointer_to<cudaGraphNode_t>(added);
}

// In its own graph, or in an executable one.
template <typename Parameters>
cudaError_t replace_node(cudaGraphExec_t instance, cudaGraphNode_t node, const Parameters* parameters) {
  return api([&] {
    require(node != nullptr);
    place({.graph = number_of(instance), .node = number_of(node)}, at(parameters));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&] {
    require(flags == 0);
    at(graph) = pointer_to<cudaGraph_t>(ask(CreateGraph{}).value);
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&] {
    require(graph != nullptr);
    at(clone) = pointer_to<cudaGraph_t>(ask(CreateGraph{number_of(graph)}).value);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] { ask(DestroyGraph{number_of(graph)}); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* parameters) {
  return api([&] { add_node(node, graph, after, count, at(parameters)); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemcpy3DParms* parameters) {
  return api([&] { add_node(node, graph, after, count, at(parameters)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t bytes,
                                     cudaMemcpyKind kind) {
  return api([&] { add_node(node, graph, after, count, linear_copy(to, from, bytes, kind)); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemsetParams* parameters) {
  return api([&] { add_node(node, graph, after, count, at(parameters)); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 std::size_t count, const cudaHostNodeParams* parameters) {
  return api([&] { add_node(node, graph, after, count, at(parameters)); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  std::size_t count) {
  return api([&] { add_node(node, graph, after, count, cudaHostNodeParams{}); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       std::size_t count, cudaGraph_t child) {
  return api([&] { add_node(node, graph, after, count, PlaceChildGraph{number_of(child)}); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        std::size_t count, cudaEvent_t event) {
  return api([&] { add_node(node, graph, after, count, PlaceEvent{number_of(event), false}); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      std::size_t count, cudaEvent_t event) {
  return api([&] { add_node(node, graph, after, count, PlaceEvent{number_of(event), true}); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, cudaMemAllocNodeParams* parameters) {
  return api([&] { add_node(node, graph, after, count, &at(parameters)); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    std::size_t count, void* pointer) {
  return api([&] { add_node(node, graph, after, count, FreeInStream{number_of(&at(static_cast<char*>(pointer)))}); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                           std::size_t count, const void* symbol, const void* from, std::size_t bytes,
                                           std::size_t offset, cudaMemcpyKind kind) {
  return api([&] { add_node(node, graph, after, count, to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                             std::size_t count, void* to, const void* symbol, std::size_t bytes,
                                             std::size_t offset, cudaMemcpyKind kind) {
  return api([&] { add_node(node, graph, after, count, from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&] { ask(DestroyNode{number_of(node)}); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return replace_node(instance, node, parameters);
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return replace_node(nullptr, node, parameters);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t instance, cudaGraphNode_t node, void* to,
                                               const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api([&] {
    require(node != nullptr);
    place({.graph = number_of(instance), .node = number_of(node)}, linear_copy(to, from, bytes, kind));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, std::size_t bytes,
                                           cudaMemcpyKind kind) {
  return cudaGraphExecMemcpyNodeSetParams1D(nullptr, node, to, from, bytes, kind);
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraph_t child) {
  const PlaceChildGraph request{number_of(child)};
  return replace_node(instance, node, &request);
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t instance, cudaGraphNode_t node, cudaEvent_t event) {
  const PlaceEvent request{number_of(event), false};
  return replace_node(instance, node, &request);
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t instance, cudaGraphNode_t node, cudaEvent_t event) {
  const PlaceEvent request{number_of(event), true};
  return replace_node(instance, node, &request);
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return cudaGraphExecEventRecordNodeSetEvent(nullptr, node, event);
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return cudaGraphExecEventWaitNodeSetEvent(nullptr, node, event);
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned enabled) {
  return api([&] { ask(EnableNode{number_of(instance), number_of(node), true, enabled != 0}); });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned* enabled) {
  return api([&] { at(enabled) = static_cast<unsigned>(ask(EnableNode{number_of(instance), number_of(node)}).value); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return replace_node(nullptr, node, parameters);
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return replace_node(nullptr, node, parameters);
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return replace_node(nullptr, node, parameters);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return replace_node(instance, node, parameters);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return replace_node(instance, node, parameters);
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return replace_node(instance, node, parameters);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
  return api([&] {
    const Instantiate request{number_of(graph), (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0};
    at(instance) = pointer_to<cudaGraphExec_t>(ask(request).value);
    instance_flags()[*instance] = flags;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(instance, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* instance, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return api([] { require(false); });
  const cudaError_t code = cudaGraphInstantiateWithFlags(instance, graph, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out = code == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return code;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t instance, unsigned long long* flags) {
  return api([&] {
    require(instance_flags().contains(instance));
    at(flags) = instance_flags()[instance];
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return api([&] {
    at(info) = {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
    ask(UpdateInstance{number_of(instance), number_of(graph)});
    info->result = cudaGraphExecUpdateSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return api([&] {
    ask(DestroyGraph{number_of(instance)});
    instance_flags().erase(instance);
  });
}

// A graph's first launch costs no more than the others, so there is nothing to do ahead of it.
cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t /*stream*/) {
  return api([&] { require(instance != nullptr); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return api([&] { ask(LaunchGraph{number_of(instance), stream_handle(stream)}); });
}
}

}  // namespace warpsim::cudart
