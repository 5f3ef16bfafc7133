// The driver's functions, for a program that links only the runtime.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

extern "C" {

// The flags and results of the two APIs have the same numbers.
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* result) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  return api([&] {
    require(kDriver != nullptr, cudaErrorInsufficientDriver);
    require(name != nullptr && function != nullptr);
    note_runtime_use();
    if (flags == cudaEnableDefault && this_thread().own_default_stream) flags = cudaEnablePerThreadDefaultStream;
    const auto find = reinterpret_cast<decltype(&cuGetProcAddress_v2)>(dlsym(kDriver, "cuGetProcAddress_v2"));
    CUdriverProcAddressQueryResult found{};
    find(name, function, static_cast<int>(version), flags, &found);
    if (result != nullptr) *result = static_cast<cudaDriverEntryPointQueryResult>(found);
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, runtime_major() == 12 ? 12090 : 13000, flags, result);
}
}

}  // namespace warpsim::cudart
