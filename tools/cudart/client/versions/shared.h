// The work behind the entry points whose signatures differ between CUDA 12 and 13. The files that define those
// include no declarations of the toolkit's, which would be right for only one of the two.
#pragma once

#include "tools/cudart/client/capture.h"
#include "tools/cudart/client/device.h"
#include "tools/cudart/client/graph_queries.h"
#include "tools/cudart/client/per_thread.h"

namespace warpsim::cudart {

inline cudaError_t get_properties(void* properties, int gpu, int major) {
  return api([&] { write_properties(properties, gpu, major); });
}

// Managed memory never migrates, so advice and prefetches are only checked.
inline cudaError_t check_managed(const void* pointer) {
  return api([&] { require(ask_for<PointerFacts>(DescribePointer{number_of(pointer)}).kind == MemoryKind::managed); });
}

// Edge data only lets a node start earlier than it does here.
template <typename Change>
cudaError_t change_edges(const cudaGraphNode_t* first, const cudaGraphNode_t* then, std::size_t count) {
  return api([&] {
    require(count == 0 || (first != nullptr && then != nullptr));
    for (std::size_t index = 0; index < count; ++index) {
      ask(Change{number_of(first[index]), number_of(then[index])});
    }
  });
}

}  // namespace warpsim::cudart
