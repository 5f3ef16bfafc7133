#include "tools/capture/graphs.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace warpsim::capturing {
namespace {

constexpr const char* kReadGraph = "read a graph";

std::vector<CUgraphNode> predecessors_of(CUgraphNode node) {
  std::size_t count = 0;
  require(cuGraphNodeGetDependencies_v2(node, nullptr, nullptr, &count), kReadGraph);
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count != 0) require(cuGraphNodeGetDependencies_v2(node, nodes.data(), kinds.data(), &count), kReadGraph);
  return nodes;
}

// Each after its predecessors, and otherwise in the graph's own order.
std::vector<CUgraphNode> ordered_nodes(CUgraph graph) {
  std::size_t count = 0;
  require(cuGraphGetNodes(graph, nullptr, &count), kReadGraph);
  std::vector<CUgraphNode> waiting(count), ordered;
  if (count != 0) require(cuGraphGetNodes(graph, waiting.data(), &count), kReadGraph);
  std::ranges::reverse(waiting);
  for (std::map<CUgraphNode, bool> is_placed; !waiting.empty();) {
    CUgraphNode node = waiting.back();
    const std::size_t before = waiting.size();
    for (CUgraphNode earlier : predecessors_of(node)) {
      if (!is_placed[earlier]) waiting.push_back(earlier);
    }
    if (waiting.size() != before) continue;
    waiting.pop_back();
    if (!std::exchange(is_placed[node], true)) ordered.push_back(node);
  }
  return ordered;
}

Work kernel_node(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                       CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW}) {
    attributes.push_back({.id = id});
    cuGraphKernelNodeGetAttribute(node, id, &attributes.back().value);
  }
  return kernel_work(launch, attributes);
}

template <typename Parameters>
Parameters node_parameters(CUresult (*get)(CUgraphNode, Parameters*), CUgraphNode node) {
  Parameters parameters{};
  require(get(node, &parameters), kReadGraph);
  return parameters;
}

Work copy_node(CUgraphNode node) {
  const auto copy = node_parameters(cuGraphMemcpyNodeGetParams, node);
  const Work work{
      .transfer = copy_of({copy.srcXInBytes, copy.srcY, copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                           copy.srcPitch, copy.dstXInBytes, copy.dstY, copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                           copy.dstArray, copy.dstPitch, copy.WidthInBytes, copy.Height})};
  if (!work.transfer || copy.Depth != 1 || copy.srcZ != 0 || copy.dstZ != 0)
    throw Refusal("a graph copies an array or a volume");
  return work;
}

void add_nodes(CUgraph source, const std::vector<wcap::Number>& entry, Graph& graph);

// NOLINTNEXTLINE(misc-no-recursion): graphs nest
Work node_work(CUgraphNode node, std::vector<wcap::Number>& after, Graph& graph) {
  switch (node_parameters(cuGraphNodeGetType, node)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return kernel_node(node, node_parameters(cuGraphKernelNodeGetParams, node));
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return copy_node(node);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return {.transfer = fill_of(node_parameters(cuGraphMemsetNodeGetParams, node))};
    case CU_GRAPH_NODE_TYPE_GRAPH: {
      const std::size_t first = graph.nodes.size();
      add_nodes(node_parameters(cuGraphChildGraphNodeGetGraph, node), after, graph);
      for (std::size_t inner = first; inner < graph.nodes.size(); ++inner) after.push_back(inner);
      return {};
    }
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      const auto allocation = node_parameters(cuGraphMemAllocNodeGetParams, node);
      graph.allocations.push_back({allocation.dptr, allocation.bytesize});
      return {};
    }
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return {};
    default:
      throw Refusal("a graph has a host function, an event, a condition or a semaphore among its nodes");
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_nodes(CUgraph source, const std::vector<wcap::Number>& entry, Graph& graph) {
  std::map<CUgraphNode, wcap::Number> numbers;
  for (CUgraphNode node : ordered_nodes(source)) {
    std::vector<wcap::Number> after;
    for (CUgraphNode earlier : predecessors_of(node)) after.push_back(numbers.at(earlier));
    if (after.empty()) after = entry;
    Work work = node_work(node, after, graph);
    work.after = std::move(after);
    work.node = node;
    numbers[node] = graph.nodes.size();
    graph.nodes.push_back(std::move(work));
  }
}

}  // namespace

Graph read_graph(CUgraph graph) {
  Graph result;
  try {
    add_nodes(graph, {}, result);
  } catch (const Refusal& refusal) {
    result.refusal = refusal.what();
  }
  return result;
}

void replace_kernel(Graph& graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  const auto old = std::ranges::find(graph.nodes, node, &Work::node);
  if (old == graph.nodes.end()) {
    graph.refusal = "a node was changed after its graph had been updated from another";
    return;
  }
  Work work = kernel_node(node, launch);
  old->function = work.function;
  old->kernel = std::move(work.kernel);
}

}  // namespace warpsim::capturing
