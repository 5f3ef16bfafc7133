#include "tools/driver/api/contexts.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "tools/cudart/client/device.h"

namespace warpsim::cudart {
namespace {

// The primary ones come first. None is removed, so that a stale handle is recognised.
std::deque<Context>& contexts() {
  static auto* const kContexts = [] {
    auto* primaries = new std::deque<Context>;
    for (unsigned gpu = 0; gpu < kMostGpus; ++gpu) primaries->push_back({static_cast<int>(gpu), true});
    return primaries;
  }();
  return *kContexts;
}

Context& primary_of(int gpu) {
  require_device(gpu);
  return contexts()[static_cast<std::size_t>(gpu)];
}

Context* find_context(const void* handle) {
  const auto found = std::ranges::find(contexts(), handle, [](const Context& one) -> const void* { return &one; });
  return found != contexts().end() && (found->is_primary || found->users > 0) ? &*found : nullptr;
}

Context& context_at(const void* handle) {
  Context* const context = find_context(handle);
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return *context;
}

// The runtime keeps only the thread's GPU, so what it did to that shows here when the driver is next called.
std::vector<Context*>& context_stack() {
  thread_local auto* const kStack = new std::vector<Context*>;
  const ThreadState& thread = this_thread();
  if (kStack->empty() && thread.has_context) kStack->push_back(&primary_of(thread.gpu));
  if (!kStack->empty() && kStack->back()->gpu != thread.gpu) kStack->back() = &primary_of(thread.gpu);
  return *kStack;
}

void push_context(const void* handle) {
  context_stack().push_back(&context_at(handle));
  this_thread().gpu = context_at(handle).gpu;
}

void pop_context(Context** popped) {
  std::vector<Context*>& stack = context_stack();
  require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  if (popped != nullptr) *popped = stack.back();
  stack.pop_back();
  this_thread().gpu = stack.empty() ? 0 : stack.back()->gpu;
  this_thread().has_context = false;
}

void set_current_context(const void* handle) {
  if (handle != nullptr) context_at(handle);
  if (!context_stack().empty()) pop_context(nullptr);
  if (handle != nullptr) push_context(handle);
}

void get_current_context(Context** context) {
  at(context) = context_stack().empty() ? nullptr : context_stack().back();
}

void create_context(Context** context, unsigned flags, int gpu) {
  require_device(gpu);
  at(context) = &contexts().emplace_back(Context{.gpu = gpu, .users = 1, .flags = flags});
  push_context(*context);
}

void create_context_v3(Context** context, const void* /*affinities*/, int affinities, unsigned flags, int gpu) {
  if (affinities != 0) unsupported("a context with a share of the SMs (see --sm-percent)");
  create_context(context, flags, gpu);
}

struct ContextParameters {
  const void* affinities;
  int count;
};

void create_context_v4(Context** context, const ContextParameters* given, unsigned flags, int gpu) {
  create_context_v3(context, nullptr, given == nullptr ? 0 : given->count, flags, gpu);
}

bool is_active(const Context& context) { return context.users > 0 || (context.is_primary && runtime_is_used()); }

// The last context of a GPU takes everything with it, a fault's error included.
void end_context(Context& context) {
  const OnGpu scope(context.gpu);
  const auto shares_gpu = [&](const Context& other) { return other.gpu == context.gpu && is_active(other); };
  if (std::ranges::none_of(contexts(), shares_gpu)) {
    cudaDeviceReset();
  } else if (!is_active(context)) {
    for (void* pointer : context.allocations) cudaFree(pointer);
  }
  if (!is_active(context)) context.allocations.clear();
}

void destroy_context(const void* handle) {
  Context& context = context_at(handle);
  require(!context.is_primary, CUDA_ERROR_INVALID_CONTEXT);
  if (current_context() == &context) pop_context(nullptr);
  context.users = 0;
  end_context(context);
}

void attach_context(Context** context) { ++(at(context) = current_context())->users; }

void detach_context(const void* handle) {
  if (context_at(handle).users > 1) {
    --context_at(handle).users;
  } else {
    destroy_context(handle);
  }
}

void retain_primary(Context** context, int gpu) { ++(at(context) = &primary_of(gpu))->users; }

void release_primary(int gpu) {
  require(primary_of(gpu).users > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--primary_of(gpu).users == 0) end_context(primary_of(gpu));
}

void reset_primary(int gpu) {
  const OnGpu scope(gpu);
  check(cudaDeviceReset());
  primary_of(gpu).allocations.clear();
}

void get_primary_state(int gpu, unsigned* flags, int* active) {
  at(flags) = primary_of(gpu).flags;
  at(active) = is_active(primary_of(gpu)) ? 1 : 0;
}

void set_primary_flags(int gpu, unsigned flags) { primary_of(gpu).flags = flags; }
void get_context_flags(unsigned* flags) { at(flags) = current_context()->flags; }
void set_context_flags(unsigned flags) { current_context()->flags = flags; }
void get_context_device(int* gpu) { at(gpu) = current_context()->gpu; }

// Numba calls the newest form of a function with the arguments of the oldest, so anything may be in this one's place.
Context& named_or_current(const void* handle) {
  Context* const named = find_context(handle);
  return named != nullptr ? *named : context_at(current_context());
}

void get_device_of_context(int* gpu, const void* handle) { at(gpu) = named_or_current(handle).gpu; }
void get_context_id(const void* handle, unsigned long long* id) { at(id) = number_of(&named_or_current(handle)); }

void get_context_version(const void* handle, unsigned* version) {
  named_or_current(handle);
  at(version) = 3020;
}

cudaError_t synchronize_context(const void* handle) {
  const OnGpu scope(named_or_current(handle).gpu);
  return cudaDeviceSynchronize();
}

cudaError_t enable_peer(const void* peer, unsigned flags) {
  return cudaDeviceEnablePeerAccess(context_at(peer).gpu, flags);
}

cudaError_t disable_peer(const void* peer) { return cudaDeviceDisablePeerAccess(context_at(peer).gpu); }

}  // namespace

Context* current_context() { return context_stack().empty() ? nullptr : find_context(context_stack().back()); }

Context* context_on(int gpu) {
  Context* const current = current_context();
  return current != nullptr && current->gpu == gpu ? current : &primary_of(gpu);
}

int gpu_of_context(const Context* handle) { return context_at(handle).gpu; }

void forget_allocation(void* pointer) {
  for (Context& context : contexts()) context.allocations.erase(pointer);
}

OnGpu::OnGpu(int gpu) {
  require_device(gpu);
  this_thread().gpu = gpu;
}

WARPSIM_DRIVER(cuCtxCreate_v2, start, create_context);
WARPSIM_DRIVER(cuCtxCreate_v3, start, create_context_v3);
WARPSIM_DRIVER(cuCtxCreate_v4, start, create_context_v4);
WARPSIM_DRIVER(cuCtxDestroy_v2, start, destroy_context);
WARPSIM_DRIVER(cuCtxAttach, context, attach_context);
WARPSIM_DRIVER(cuCtxDetach, start, detach_context);
WARPSIM_DRIVER(cuCtxPushCurrent_v2, start, push_context);
WARPSIM_DRIVER(cuCtxPopCurrent_v2, start, pop_context);
WARPSIM_DRIVER(cuCtxSetCurrent, start, set_current_context);
WARPSIM_DRIVER(cuCtxGetCurrent, start, get_current_context);
WARPSIM_DRIVER(cuCtxGetDevice, context, get_context_device);
WARPSIM_DRIVER(cuCtxGetDevice_v2, start, get_device_of_context);
WARPSIM_DRIVER(cuCtxGetFlags, context, get_context_flags);
WARPSIM_DRIVER(cuCtxSetFlags, context, set_context_flags);
WARPSIM_DRIVER(cuCtxGetId, start, get_context_id);
WARPSIM_DRIVER(cuCtxGetApiVersion, start, get_context_version);
WARPSIM_DRIVER(cuCtxSynchronize, context, cudaDeviceSynchronize);
WARPSIM_DRIVER(cuCtxSynchronize_v2, start, synchronize_context);
WARPSIM_DRIVER(cuCtxGetLimit, context, cudaDeviceGetLimit);
WARPSIM_DRIVER(cuCtxSetLimit, context, cudaDeviceSetLimit);
WARPSIM_DRIVER(cuCtxGetCacheConfig, context, cudaDeviceGetCacheConfig);
WARPSIM_DRIVER(cuCtxSetCacheConfig, context, cudaDeviceSetCacheConfig);
WARPSIM_DRIVER(cuCtxGetSharedMemConfig, context, cudaDeviceGetSharedMemConfig);
WARPSIM_DRIVER(cuCtxSetSharedMemConfig, context, cudaDeviceSetSharedMemConfig);
WARPSIM_DRIVER(cuCtxGetStreamPriorityRange, context, cudaDeviceGetStreamPriorityRange);
WARPSIM_DRIVER(cuCtxResetPersistingL2Cache, context, cudaCtxResetPersistingL2Cache);
WARPSIM_DRIVER(cuCtxEnablePeerAccess, context, enable_peer);
WARPSIM_DRIVER(cuCtxDisablePeerAccess, context, disable_peer);
WARPSIM_DRIVER(cuDevicePrimaryCtxRetain, start, retain_primary);
WARPSIM_DRIVER(cuDevicePrimaryCtxRelease, start, release_primary);
WARPSIM_DRIVER(cuDevicePrimaryCtxRelease_v2, start, release_primary);
WARPSIM_DRIVER(cuDevicePrimaryCtxReset, start, reset_primary);
WARPSIM_DRIVER(cuDevicePrimaryCtxReset_v2, start, reset_primary);
WARPSIM_DRIVER(cuDevicePrimaryCtxGetState, start, get_primary_state);
WARPSIM_DRIVER(cuDevicePrimaryCtxSetFlags, start, set_primary_flags);
WARPSIM_DRIVER(cuDevicePrimaryCtxSetFlags_v2, start, set_primary_flags);

}  // namespace warpsim::cudart
