// Capturing streams into graphs.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

// For a call that a graph would not repeat. Fails, and breaks the capture, if one is under way whose mode forbids it.
void forbid_during_capture();

// The forms of CUDA 13. Edge data only lets a node start earlier than it does here, so there never is any.
cudaError_t get_capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** nodes, const void** edge_data,
                             std::size_t* count);
cudaError_t update_capture(cudaStream_t stream, const cudaGraphNode_t* nodes, std::size_t count, unsigned flags);

}  // namespace warpsim::cudart
