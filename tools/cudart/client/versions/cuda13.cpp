// What is particular to libcudart.so.13. Trailing arguments that are not used are left out.
#include "tools/cudart/client/versions/shared.h"

namespace warpsim::cudart {

[[gnu::constructor]] static void on_load() { set_runtime_major(13); }

extern "C" {

cudaError_t cudaGetDeviceProperties(void* properties, int gpu) { return get_properties(properties, gpu, 13); }
cudaError_t cudaMemAdvise(const void* pointer) { return check_managed(pointer); }
cudaError_t cudaMemPrefetchAsync(const void* pointer) { return check_managed(pointer); }

cudaError_t cudaGraphAddDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* first, const cudaGraphNode_t* then,
                                     const void* /*edge_data*/, std::size_t count) {
  return change_edges<AddDependency>(first, then, count);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, const void** edge_data,
                                     std::size_t* count) {
  return get_capture_info(stream, status, id, graph, nodes, edge_data, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* first,
                                        const cudaGraphNode_t* then, const void* /*edge_data*/, std::size_t count) {
  return change_edges<RemoveDependency>(first, then, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, void* edge_data,
                              std::size_t* count) {
  return get_edges(graph, first, then, edge_data, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data,
                                         std::size_t* count) {
  return get_dependencies(node, nodes, edge_data, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data,
                                           std::size_t* count) {
  return get_dependents(node, nodes, edge_data, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, const cudaGraphNode_t* nodes,
                                                const void* /*edge_data*/, std::size_t count, unsigned flags) {
  return update_capture(stream, nodes, count, flags);
}
}

WARPSIM_PER_THREAD(cudaMemPrefetchAsync, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetCaptureInfo, _ptsz);
WARPSIM_PER_THREAD(cudaStreamUpdateCaptureDependencies, _ptsz);

}  // namespace warpsim::cudart
