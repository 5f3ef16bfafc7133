// Choosing, querying and resetting devices.
#include "tools/cudart/client/device.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <utility>

namespace warpsim::cudart {
namespace {

// Preferences that a program may set and read back, and that change nothing here.
struct Preferences {
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

Preferences& preferences() {
  static std::array<Preferences, kMostGpus> of_gpu;
  return of_gpu.at(this_thread().gpu);
}

// 12.9 and 13.0 are the releases whose entry points are all here.
int version_number() { return runtime_major() == 12 ? 12090 : 13000; }

}  // namespace

const DeviceFacts& device_facts() {
  static std::optional<DeviceFacts> facts;
  if (!facts) facts = ask_for<DeviceFacts>(Describe{});
  return *facts;
}

void require_device(int gpu) { require(gpu >= 0 && gpu < device_facts().gpus, cudaErrorInvalidDevice); }

void note_query() {
  static bool noted = false;
  if (!std::exchange(noted, true)) ask(NoteQuery{});
}

extern "C" {

cudaError_t cudaDriverGetVersion(int* version) {
  return api([&] { at(version) = version_number(); });
}

cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return api([&] {
    at(count) = 0;
    *count = device_facts().gpus;
  });
}

cudaError_t cudaGetDevice(int* gpu) {
  return api([&] { at(gpu) = this_thread().gpu; });
}

cudaError_t cudaSetDevice(int gpu) {
  return api([&] {
    if (gpu >= device_facts().gpus) ask(MissGpu{gpu});
    require_device(gpu);
    this_thread().gpu = gpu;
    note_runtime_use();
  });
}

cudaError_t cudaInitDevice(int gpu, unsigned /*device_flags*/, unsigned /*flags*/) {
  return api([&] { require_device(gpu); });
}

// All of a host's GPUs are alike.
cudaError_t cudaChooseDevice(int* gpu, const cudaDeviceProp* /*wanted*/) {
  return api([&] { at(gpu) = 0; });
}

cudaError_t cudaSetValidDevices(int* gpus, int count) {
  return count > 0 && gpus != nullptr ? cudaSetDevice(*gpus) : cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  return api([&] {
    at(value) = device_attribute(attribute, gpu);
    note_query();
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int gpu) {
  return api([&] {
    require(text != nullptr && size > 0);
    static_cast<void>(std::snprintf(text, static_cast<std::size_t>(size), "0000:%02X:00.0",
                                    device_attribute(cudaDevAttrPciBusId, gpu)));
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* gpu, const char* text) {
  return api([&] {
    // [domain:]bus:device[.function]
    const std::string_view id = &at(text);
    const std::size_t start = std::ranges::count(id, ':') == 2 ? id.find(':') + 1 : 0;
    const long bus = std::strtol(text + start, nullptr, 16);
    for (at(gpu) = 0; device_attribute(cudaDevAttrPciBusId, *gpu) != bus;) require_device(++*gpu);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api([] { ask(SynchronizeDevice{}); });
}

cudaError_t cudaDeviceReset() {
  return api([] {
    for (const SharedBlock& block : items_in<SharedBlock>(ask(ResetDevice{}))) {
      const auto give_up = block.registered                   ? cudaHostUnregister
                           : block.kind == MemoryKind::pinned ? cudaFreeHost
                                                              : cudaFree;
      give_up(pointer_to(block.address));
    }
    forget_per_thread_streams(this_thread().gpu);
    this_thread().last_error = cudaSuccess;
    this_thread().unread_launch.reset();
    preferences() = {};
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return api([&] { ask(AccessLimit{limit, true, value}); });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return api([&] { at(value) = ask(AccessLimit{limit, false, 0}).value; });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&] {
    require((flags & ~0xffU) == 0);
    preferences().flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&] { at(flags) = preferences().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&] { preferences().cache = preference; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&] { at(preference) = preferences().cache; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*config*/) { return cudaSuccess; }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return api([&] { at(config) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = kHighestPriority;
  return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int gpu, int peer) {
  return api([&] {
    require_device(gpu);
    require_device(peer);
    at(can) = gpu != peer ? 1 : 0;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int gpu, int peer) {
  return api([&] {
    require_device(gpu);
    require_device(peer);
    require(gpu != peer, cudaErrorInvalidDevice);
    at(value) = attribute == cudaDevP2PAttrAccessSupported ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return api([&] {
    require(flags == 0);
    ask(SetPeerAccess{peer, true});
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api([&] { ask(SetPeerAccess{peer, false}); });
}

// No profiler is attached; --kernel and --launches choose what is timed.
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
}

}  // namespace warpsim::cudart
