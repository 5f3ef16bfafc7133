// Turns a function into an entry point of the driver. Streams, events, graphs and addresses are the runtime's own, and
// most errors have the same numbers, so many entry points are simply the runtime's function under another name.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <functional>
#include <type_traits>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

inline constexpr int kDriverVersion = 13000;

// What must be there before a call.
enum class Needs : std::uint8_t { nothing, start, context };

// With `own_stream`, stream 0 means the calling thread's own.
CUresult driver_call(Needs needs, bool own_stream, const std::function<void()>& work);

// Ends the entry point if a call of the runtime has failed.
inline void check(cudaError_t code) { require(code == cudaSuccess, code); }
inline void require(bool condition, CUresult otherwise) { require(condition, static_cast<cudaError_t>(otherwise)); }

// The function gives the runtime's error code, or gives nothing and throws Failure.
template <auto Function, Needs needs, bool own_stream>
struct Entry;

template <typename Result, typename... Arguments, Result (*Function)(Arguments...), Needs needs, bool own_stream>
struct Entry<Function, needs, own_stream> {
  static CUresult call(Arguments... arguments) {
    return driver_call(needs, own_stream, [&] {
      if constexpr (std::is_void_v<Result>) {
        Function(arguments...);
      } else {
        check(Function(arguments...));
      }
    });
  }
};

}  // namespace warpsim::cudart

// The loader asks which function the name stands for, so its signature need not be written out. The name is given
// as text, because cuda.h renames many with macros.
#define WARPSIM_ENTRY_NAMED(tag, name, ...)                                          \
  extern "C" void (*choose##tag())() {                                               \
    return reinterpret_cast<void (*)()>(&warpsim::cudart::Entry<__VA_ARGS__>::call); \
  }                                                                                  \
  extern "C" void entry##tag() asm(name) __attribute__((ifunc("choose" #tag)))

#define WARPSIM_DRIVER(name, needs, function) WARPSIM_ENTRY_NAMED(_##name, #name, function, Needs::needs, false)

// With the _ptds or _ptsz form too, which code built with --default-stream per-thread calls.
#define WARPSIM_DRIVER_IN_STREAM(name, suffix, function)                \
  WARPSIM_ENTRY_NAMED(_##name, #name, function, Needs::context, false); \
  WARPSIM_ENTRY_NAMED(_##name##suffix, #name #suffix, function, Needs::context, true)
