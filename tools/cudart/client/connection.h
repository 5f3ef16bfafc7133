// The program's connection to warpsim, and what every entry point does around its work.
#pragma once

#include <driver_types.h>

#include <mutex>
#include <new>
#include <optional>
#include <string_view>

#include "sim/cuda/protocol/channel.h"
#include "sim/cuda/protocol/requests.h"
#include "tools/cudart/client/host_time.h"

namespace warpsim::cudart {

// Ends an entry point with that code.
struct Failure {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

// What a pointer argument points at. Null is refused.
template <typename T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <typename T>
std::uint64_t number_of(T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <typename Pointer = void*>
Pointer pointer_to(std::uint64_t number) {
  return reinterpret_cast<Pointer>(number);
}

inline Bytes bytes_of_text(std::string_view text) { return std::as_bytes(std::span(text)); }

// The latest launch with <<<>>> that was refused, while its error is unread.
struct UnreadLaunch {
  cudaError_t code;
  ReadLaunchError receipt;  // for warpsim, once it is read
};

struct ThreadState {
  int gpu = 0;
  cudaError_t last_error = cudaSuccess;
  bool own_default_stream = false;  // within a call of a _ptds or _ptsz form
  bool in_host_function = false;
  cudaError_t stream_status = cudaSuccess;  // for the host function
  bool in_chevrons = false;                 // between the two calls that <<<>>> makes
  bool in_driver = false;                   // within a call of the driver API
  bool has_context = false;                 // from the runtime
  std::optional<UnreadLaunch> unread_launch;
};
ThreadState& this_thread();

// Held through each entry point, so the calls of several host threads take turns.
std::recursive_mutex& runtime_mutex();
int shared_memory_file();
// 12 or 13: which runtime the program loaded last.
int runtime_major();
void set_runtime_major(int major);
// The runtime starts the driver by itself, and gives the calling thread its GPU's primary context.
void note_runtime_use();
bool runtime_is_used();

// Throws Failure if warpsim refuses.
Message exchange(std::uint32_t kind, Bytes request, Bytes payload);

template <typename Request>
Message ask(const Request& request, Bytes payload = {}) {
  return exchange(request_kind<Request>(), bytes_of(request), payload);
}

template <typename Facts, typename Request>
Facts ask_for(const Request& request, Bytes payload = {}) {
  return from_bytes<Facts>(ask(request, payload).body);
}

template <typename Item>
std::vector<Item> items_in(const Message& answer) {
  std::vector<Item> items(answer.body.size() / sizeof(Item));
  if (!items.empty()) std::memcpy(items.data(), answer.body.data(), items.size() * sizeof(Item));
  return items;
}

// Has warpsim tell the user what is missing, and fails with cudaErrorNotSupported.
[[noreturn]] void unsupported(std::string_view what);

// The body of an entry point.
template <typename Work>
cudaError_t api(Work&& work) noexcept {
  cudaError_t code = cudaSuccess;
  try {
    const std::scoped_lock lock(runtime_mutex());
    const StoppedClocks stopped;
    work();
  } catch (const Failure& failure) {
    code = failure.code;
  } catch (...) {
    code = cudaErrorMemoryAllocation;
  }
  if (code != cudaSuccess && code != cudaErrorNotReady) this_thread().last_error = code;
  return code;
}

// warpsim's handle for a stream, with the special ones resolved.
Handle stream_handle(cudaStream_t stream);
// After a reset, which has destroyed them.
void forget_per_thread_streams(int gpu);
inline Target into(cudaStream_t stream) { return {.stream = stream_handle(stream)}; }

}  // namespace warpsim::cudart
