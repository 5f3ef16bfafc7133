// The _ptds and _ptsz forms of entry points, which code built with --default-stream per-thread calls.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

// Within the call, stream 0 means the calling thread's own.
template <auto Function>
struct WithOwnStream;

template <typename... Arguments, cudaError_t (*Function)(Arguments...)>
struct WithOwnStream<Function> {
  static cudaError_t call(Arguments... arguments) {
    this_thread().own_default_stream = true;
    const cudaError_t code = Function(arguments...);
    this_thread().own_default_stream = false;
    return code;
  }
};

}  // namespace warpsim::cudart

// The loader asks which function the name stands for, so the signature need not be written out again. Clang wants
// the function that answers to be visible; the version script hides it.
#define WARPSIM_PER_THREAD(function, suffix)                                                               \
  extern "C" auto* choose_##function##suffix() { return &warpsim::cudart::WithOwnStream<function>::call; } \
  extern "C" decltype(function) function##suffix __attribute__((ifunc("choose_" #function #suffix)))
