// Contexts. Those of one GPU share its memory and streams, so a context is a choice of GPU and a list of what to free.
#pragma once

#include <set>

#include "tools/driver/api/entry.h"

namespace warpsim::cudart {

// Its address is its handle.
struct Context {
  int gpu = 0;
  bool is_primary = false;
  int users = 0;  // those who created or retained it
  unsigned flags = 0;
  std::set<void*> allocations{};
};

// The calling thread's, or null.
Context* current_context();
// The current one if it is of that GPU, and otherwise the GPU's primary context.
Context* context_on(int gpu);
// No context need free it any longer.
void forget_allocation(void* pointer);

// For a call that names a GPU other than the current one.
class OnGpu {
 public:
  explicit OnGpu(int gpu);
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu() { this_thread().gpu = before_; }

 private:
  int before_ = this_thread().gpu;
};

int gpu_of_context(const Context* handle);

}  // namespace warpsim::cudart
