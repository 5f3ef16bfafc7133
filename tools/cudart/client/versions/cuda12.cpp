// What is particular to libcudart.so.12. Trailing arguments that are not used are left out.
#include "tools/cudart/client/versions/shared.h"

namespace warpsim::cudart {

[[gnu::constructor]] static void on_load() { set_runtime_major(12); }

extern "C" {

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference);
cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit);
cudaError_t cudaDeviceReset();
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference);
cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* preference) { return cudaDeviceGetCacheConfig(preference); }
cudaError_t cudaThreadGetLimit(std::size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, std::size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

// The headers of CUDA 12 always call the second forms of these two. The first have the signatures of CUDA 11.
cudaError_t cudaGetDeviceProperties() {
  return api([] { unsupported("cudaGetDeviceProperties with the struct of CUDA 11"); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return get_capture_info(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaGetDeviceProperties_v2(void* properties, int gpu) { return get_properties(properties, gpu, 12); }

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** nodes, std::size_t* count) {
  return get_capture_info(stream, status, id, graph, nodes, nullptr, count);
}

cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** nodes, const void** edge_data,
                                        std::size_t* count) {
  return get_capture_info(stream, status, id, graph, nodes, edge_data, count);
}

cudaError_t cudaMemAdvise(const void* pointer) { return check_managed(pointer); }
cudaError_t cudaMemAdvise_v2(const void* pointer) { return check_managed(pointer); }
cudaError_t cudaMemPrefetchAsync(const void* pointer) { return check_managed(pointer); }
cudaError_t cudaMemPrefetchAsync_v2(const void* pointer) { return check_managed(pointer); }

cudaError_t cudaGraphAddDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* first, const cudaGraphNode_t* then,
                                     std::size_t count) {
  return change_edges<AddDependency>(first, then, count);
}

cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t /*graph*/, const cudaGraphNode_t* first,
                                        const cudaGraphNode_t* then, const void* /*edge_data*/, std::size_t count) {
  return change_edges<AddDependency>(first, then, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* first,
                                        const cudaGraphNode_t* then, std::size_t count) {
  return change_edges<RemoveDependency>(first, then, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, std::size_t* count) {
  return get_edges(graph, first, then, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, std::size_t* count) {
  return get_dependencies(node, nodes, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, std::size_t* count) {
  return get_dependents(node, nodes, nullptr, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, const cudaGraphNode_t* nodes, std::size_t count,
                                                unsigned flags) {
  return update_capture(stream, nodes, count, flags);
}

cudaError_t cudaGraphRemoveDependencies_v2(cudaGraph_t /*graph*/, const cudaGraphNode_t* first,
                                           const cudaGraphNode_t* then, const void* /*edge_data*/, std::size_t count) {
  return change_edges<RemoveDependency>(first, then, count);
}

cudaError_t cudaGraphGetEdges_v2(cudaGraph_t graph, cudaGraphNode_t* first, cudaGraphNode_t* then, void* edge_data,
                                 std::size_t* count) {
  return get_edges(graph, first, then, edge_data, count);
}

cudaError_t cudaGraphNodeGetDependencies_v2(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data,
                                            std::size_t* count) {
  return get_dependencies(node, nodes, edge_data, count);
}

cudaError_t cudaGraphNodeGetDependentNodes_v2(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data,
                                              std::size_t* count) {
  return get_dependents(node, nodes, edge_data, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t stream, const cudaGraphNode_t* nodes,
                                                   const void* /*edge_data*/, std::size_t count, unsigned flags) {
  return update_capture(stream, nodes, count, flags);
}
}

WARPSIM_PER_THREAD(cudaMemPrefetchAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemPrefetchAsync_v2, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetCaptureInfo, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetCaptureInfo_v2, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetCaptureInfo_v3, _ptsz);
WARPSIM_PER_THREAD(cudaStreamUpdateCaptureDependencies, _ptsz);
WARPSIM_PER_THREAD(cudaStreamUpdateCaptureDependencies_v2, _ptsz);

}  // namespace warpsim::cudart
