// What a graph holds. These have the forms of CUDA 13, whose edge data is always zeros here.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, void* edge_data,
                      std::size_t* count);
cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, std::size_t* count);
cudaError_t get_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, std::size_t* count);

}  // namespace warpsim::cudart
