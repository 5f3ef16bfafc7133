// The work in a CUDA graph. It is read when the graph is instantiated, as the graph itself may go after that.
#pragma once

#include "tools/capture/work.h"

namespace warpsim::capturing {

struct Graph {
  std::vector<Work> nodes;  // each after those that it follows
  std::vector<wcap::Allocate> allocations{};
  std::string refusal{};  // why it cannot be captured, which matters only if it is launched
};

Graph read_graph(CUgraph graph);
// For cuGraphExecKernelNodeSetParams.
void replace_kernel(Graph& graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch);

}  // namespace warpsim::capturing
