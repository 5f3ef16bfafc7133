// The part of Graphs that tells a program what its graphs hold.
#include "sim/cuda/graphs.h"

namespace warpsim::cudart {

Answer Graphs::serve(const Call<ListNodes>& call) {
  const Graph& owner = graphs_[call.graph];
  std::vector<Handle> nodes;
  for (const auto& [id, request] : owner.requests) {
    if (!call.roots || owner.nodes.predecessors(id).empty()) nodes.push_back(node_handle(call.graph, id));
  }
  return Answer::list(nodes);
}

Answer Graphs::serve(const Call<ListEdges>& call) {
  const Handle handle = call.node != 0 ? graph_of(call.node) : call.graph;
  if (call.node != 0) id_of(call.node);
  const CommandGraph& owner = graph(handle);
  std::vector<AddDependency> edges;
  for (NodeId id = 0; id < owner.size(); ++id) {
    for (const NodeId first : owner.predecessors(id))
      edges.push_back({node_handle(handle, first), node_handle(handle, id)});
  }
  return Answer::list(edges);
}

Answer Graphs::serve(const Call<DescribeNode>& call) {
  const NodeId id = id_of(call.node);
  const Message& request = graphs_[graph_of(call.node)].requests.at(id);
  return {request.kind, request.body};
}

Answer Graphs::serve(const Call<FindChildGraph>& call) {
  const auto& children = graphs_[graph_of(call.node)].children;
  require(children.contains(number_of(call.node)));
  return {children.at(number_of(call.node))};
}

Answer Graphs::serve(const Call<FindInClone>& call) {
  require(graphs_[call.clone].original == graph_of(call.node));
  return {node_handle(call.clone, id_of(node_handle(call.clone, number_of(call.node))))};
}

}  // namespace warpsim::cudart
