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
  return add_dependencies(first, then, count);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const void* dependencies) {
  return get_capture_info(stream, status, id, graph, dependencies);
}
}

WARPSIM_PER_THREAD(cudaMemPrefetchAsync, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetCaptureInfo, _ptsz);

}  // namespace warpsim::cudart
