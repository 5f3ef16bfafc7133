// Memory that both the program and warpsim map, and copies in the runtime's terms.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

void* allocate_shared(std::size_t bytes, MemoryKind kind, unsigned flags);
// Lets kernels use it, if they cannot yet.
void share_if_registered(const void* pointer);
// The distance between rows that cudaMallocPitch chooses.
std::size_t pitch_for(std::size_t row_bytes);

Direction direction_of(cudaMemcpyKind kind);
// These leave the target for the caller to fill in.
Copy linear_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
Copy to_symbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind);
Copy from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind);
Copy volume_copy(const cudaMemcpy3DParms& parameters);

// Sends a Copy or Fill that the host waits for, as the call's rules say, or one that goes into a stream.
template <typename Request>
void run_now(Request request) {
  request.target = into(nullptr);
  ask(request);
}

template <typename Request>
void run_in(cudaStream_t stream, Request request) {
  request.target = into(stream);
  request.asynchronous = true;
  ask(request);
}

}  // namespace warpsim::cudart
