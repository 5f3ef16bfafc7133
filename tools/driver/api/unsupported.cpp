// Every function that cuda.h declares. One that no other file defines lets the program load, and names itself if
// called.
#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {
namespace {

[[gnu::noinline]] int refuse_driver_call(const char* name) {
  const cudaError_t before = this_thread().last_error;
  api([&] { unsupported(name); });
  this_thread().last_error = before;
  return cudaErrorNotSupported;  // as CUDA_ERROR_NOT_SUPPORTED
}

}  // namespace

#define WARPSIM_DOCUMENTED(name) \
  extern "C" [[gnu::weak]] int name() { return refuse_driver_call(#name); }

#include "driver_functions.inc"

}  // namespace warpsim::cudart
