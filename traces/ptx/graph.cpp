#include "traces/ptx/graph.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/dominator_tree.hpp>

#include <algorithm>

namespace warpsim::ptx {
namespace {

using BoostGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;
using Vertex = BoostGraph::vertex_descriptor;

BoostGraph to_boost(const Graph& graph) {
  BoostGraph converted(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node successor : graph[node]) boost::add_edge(node, successor, converted);
  }
  return converted;
}

struct FinishOrder : boost::default_dfs_visitor {
  std::vector<Node>* order = nullptr;
  void finish_vertex(Vertex vertex, const BoostGraph& /*graph*/) const { order->push_back(static_cast<Node>(vertex)); }
};

}  // namespace

Graph reversed(const Graph& graph) {
  Graph result(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node successor : graph[node]) result[successor].push_back(node);
  }
  return result;
}

std::vector<Node> reverse_postorder(const Graph& graph, Node root) {
  std::vector<Node> order;
  std::vector<boost::default_color_type> colours(graph.size(), boost::white_color);
  FinishOrder visitor;
  visitor.order = &order;
  boost::depth_first_visit(to_boost(graph), root, visitor, colours.data());
  std::reverse(order.begin(), order.end());
  return order;
}

std::vector<Node> immediate_dominators(const Graph& graph, Node root) {
  // Boost's algorithm is misled by edges that leave unreachable nodes.
  Graph reachable(graph.size());
  for (const Node node : reverse_postorder(graph, root)) reachable[node] = graph[node];
  std::vector<Vertex> found(graph.size(), BoostGraph::null_vertex());
  boost::lengauer_tarjan_dominator_tree(to_boost(reachable), root, found.data());
  std::vector<Node> dominators(graph.size());
  std::transform(found.begin(), found.end(), dominators.begin(), [](Vertex vertex) {
    return vertex == BoostGraph::null_vertex() ? kNoNode : static_cast<Node>(vertex);
  });
  return dominators;
}

}  // namespace warpsim::ptx
