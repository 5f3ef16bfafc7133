// Questions about directed graphs, answered by Boost.Graph.
#pragma once

#include <cstdint>
#include <vector>

namespace warpsim::ptx {

using Node = std::uint32_t;
using Graph = std::vector<std::vector<Node>>;  // the successors of each node
inline constexpr Node kNoNode = 0xffffffff;

Graph reversed(const Graph& graph);
// kNoNode for the root and for what it does not reach.
std::vector<Node> immediate_dominators(const Graph& graph, Node root);
// What the root reaches, each node before its successors but for those of back edges.
std::vector<Node> reverse_postorder(const Graph& graph, Node root);

}  // namespace warpsim::ptx
