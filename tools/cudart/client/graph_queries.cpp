#include "tools/cudart/client/graph_queries.h"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "tools/cudart/client/registry.h"

namespace warpsim::cudart {
namespace {

// With no list, only says how many there are. Otherwise fills its `count` places, the spare ones with null.
std::size_t give_nodes(std::vector<Handle> handles, cudaGraphNode_t* nodes, void* edge_data, std::size_t count) {
  const std::size_t found = handles.size();
  if (nodes == nullptr) return found;
  handles.resize(count);
  std::ranges::transform(handles, nodes, pointer_to<cudaGraphNode_t>);
  if (edge_data != nullptr) std::memset(edge_data, 0, count * sizeof(std::uint64_t));
  return std::min(found, count);
}

cudaError_t list_nodes(const ListNodes& request, cudaGraphNode_t* nodes, std::size_t* count) {
  return api([&] { at(count) = give_nodes(items_in<Handle>(ask(request)), nodes, nullptr, at(count)); });
}

// One end of each edge; with a node, only of those whose other end it is.
std::vector<Handle> ends_of(const ListEdges& request, bool earlier) {
  std::vector<Handle> ends;
  for (const AddDependency& edge : items_in<AddDependency>(ask(request))) {
    if (request.node == 0 || request.node == (earlier ? edge.then : edge.first))
      ends.push_back(earlier ? edge.first : edge.then);
  }
  return ends;
}

// Fails for a node of another type.
template <typename Request>
Request request_in(const Message& description) {
  require(description.value == request_kind<Request>());
  return from_bytes<Request>(description.body);
}

template <typename Request>
Request request_of(cudaGraphNode_t node) {
  return request_in<Request>(ask(DescribeNode{number_of(node)}));
}

cudaGraphNodeType type_in(const Message& description) {
  switch (description.value) {
    case request_kind<Launch>():
      return cudaGraphNodeTypeKernel;
    case request_kind<Copy>():
      return cudaGraphNodeTypeMemcpy;
    case request_kind<Fill>():
      return cudaGraphNodeTypeMemset;
    case request_kind<PlaceChildGraph>():
      return cudaGraphNodeTypeGraph;
    case request_kind<PlaceEvent>():
      return request_in<PlaceEvent>(description).waits ? cudaGraphNodeTypeWaitEvent : cudaGraphNodeTypeEventRecord;
    case request_kind<AllocateInStream>():
      return cudaGraphNodeTypeMemAlloc;
    case request_kind<FreeInStream>():
      return cudaGraphNodeTypeMemFree;
    default:
      return request_in<HostCall>(description).function != 0 ? cudaGraphNodeTypeHost : cudaGraphNodeTypeEmpty;
  }
}

cudaError_t get_event(cudaGraphNode_t node, bool waits, cudaEvent_t* event) {
  return api([&] {
    const auto request = request_of<PlaceEvent>(node);
    require(request.waits == waits);
    at(event) = pointer_to<cudaEvent_t>(request.event);
  });
}

cudaPitchedPtr pitched_from(const Region& region, const Extent& extent) {
  const std::size_t pitch = std::max(region.pitch, extent.width);
  return {pointer_to(region.address), pitch, extent.width, std::max(region.slice_pitch / pitch, extent.height)};
}

std::string label_of(Handle node) {
  constexpr std::array kTypes{"KERNEL",     "MEMCPY",       "MEMSET", "HOST", "GRAPH",     "EMPTY",
                              "EVENT_WAIT", "EVENT_RECORD", "",       "",     "MEM_ALLOC", "MEM_FREE"};
  const Message description = ask(DescribeNode{node});
  const cudaGraphNodeType type = type_in(description);
  const void* const function =
      type == cudaGraphNodeTypeKernel ? function_with(request_in<Launch>(description).config.kernel) : nullptr;
  return function != nullptr ? kernel_at(function).name : kTypes.at(type);
}

}  // namespace

cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, void* edge_data,
                      std::size_t* count) {
  return api([&] {
    require((first == nullptr) == (then == nullptr));
    give_nodes(ends_of({number_of(graph)}, true), first, edge_data, at(count));
    *count = give_nodes(ends_of({number_of(graph)}, false), then, nullptr, *count);
  });
}

cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, std::size_t* count) {
  return api([&] { at(count) = give_nodes(ends_of({0, number_of(node)}, true), nodes, edge_data, at(count)); });
}

cudaError_t get_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, std::size_t* count) {
  return api([&] { at(count) = give_nodes(ends_of({0, number_of(node)}, false), nodes, edge_data, at(count)); });
}

extern "C" {

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes({number_of(graph), false}, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes({number_of(graph), true}, nodes, count);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&] { at(type) = type_in(ask(DescribeNode{number_of(node)})); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t node, cudaGraph_t clone) {
  return api([&] {
    at(found) = pointer_to<cudaGraphNode_t>(ask(FindInClone{number_of(node), number_of(clone)}).value);
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return api([&] { at(graph) = pointer_to<cudaGraph_t>(ask(FindChildGraph{number_of(node)}).value); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get_event(node, false, event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get_event(node, true, event);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return api([&] {
    // The arguments belong to the node, and stay where they are until it changes.
    static auto* const kKept = new std::map<cudaGraphNode_t, std::pair<std::vector<std::byte>, std::vector<void*>>>;
    const Message description = ask(DescribeNode{number_of(node)});
    const LaunchConfig config = request_in<Launch>(description).config;
    const void* const function = function_with(config.kernel);
    auto& [bytes, arguments] = (*kKept)[node];
    bytes.assign(description.body.begin() + sizeof(Launch), description.body.end());
    arguments.clear();
    for (const ParameterFacts& parameter : kernel_at(function).parameters)
      arguments.push_back(bytes.data() + parameter.offset);
    at(parameters) = {const_cast<void*>(function),
                      {config.grid.x, config.grid.y, config.grid.z},
                      {config.block.x, config.block.y, config.block.z},
                      static_cast<unsigned>(config.shared_bytes),
                      arguments.data(),
                      nullptr};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return api([&] {
    const auto copy = request_of<Copy>(node);
    at(parameters) = {.srcPtr = pitched_from(copy.from, copy.extent),
                      .dstPtr = pitched_from(copy.to, copy.extent),
                      .extent = {copy.extent.width, copy.extent.height, copy.extent.depth},
                      .kind = static_cast<cudaMemcpyKind>(copy.direction)};
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return api([&] {
    const auto fill = request_of<Fill>(node);
    at(parameters) = {pointer_to(fill.to.address),
                      fill.to.pitch,
                      fill.pattern,
                      fill.pattern_bytes,
                      fill.extent.width / fill.pattern_bytes,
                      fill.extent.height};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return api([&] {
    const auto call = request_of<HostCall>(node);
    require(call.function != 0);
    at(parameters) = {pointer_to<cudaHostFn_t>(call.function), pointer_to(call.argument)};
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return api([&] { at(static_cast<void**>(pointer)) = pointer_to(request_of<FreeInStream>(node).address); });
}

// Only the nodes' names and the edges, whatever details the flags ask for.
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return api([&] {
    std::string text = "digraph dot {\n";
    for (const Handle node : items_in<Handle>(ask(ListNodes{number_of(graph), false})))
      text += fmt::format("  n{} [label=\"{}\"];\n", node, label_of(node));
    for (const AddDependency& edge : items_in<AddDependency>(ask(ListEdges{number_of(graph)})))
      text += fmt::format("  n{} -> n{};\n", edge.first, edge.then);
    std::ofstream file(&at(path));
    file << text << "}\n" << std::flush;
    require(file.good(), cudaErrorOperatingSystem);
  });
}
}

}  // namespace warpsim::cudart
