#include "tools/driver/api/entry.h"

#include <utility>

#include "tools/cudart/client/device.h"
#include "tools/driver/api/contexts.h"

// Their header is in a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace warpsim::cudart {
namespace {

bool driver_started = false;

// The runtime's codes that the driver lacks.
CUresult driver_code(cudaError_t code) {
  switch (code) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting:
      return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction:
      return CUDA_ERROR_INVALID_HANDLE;
    default:
      return static_cast<CUresult>(code);
  }
}

void start_driver(unsigned flags) {
  require(flags == 0);
  ask(Describe{});
  driver_started = true;
}

void get_driver_version(int* version) { at(version) = kDriverVersion; }

}  // namespace

// The runtime's last error is not the driver's to set.
CUresult driver_call(Needs needs, bool own_stream, const std::function<void()>& work) {
  ThreadState& thread = this_thread();
  const ThreadState before = thread;
  thread.in_driver = true;
  thread.own_default_stream = own_stream;
  const cudaError_t code = api([&] {
    require(needs == Needs::nothing || driver_started || runtime_is_used(), CUDA_ERROR_NOT_INITIALIZED);
    require(needs != Needs::context || current_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    work();
  });
  thread.in_driver = before.in_driver;
  thread.own_default_stream = before.own_default_stream;
  thread.last_error = before.last_error;
  return driver_code(code);
}

WARPSIM_DRIVER(cuInit, nothing, start_driver);
WARPSIM_DRIVER(cuDriverGetVersion, nothing, get_driver_version);
WARPSIM_DRIVER(cuProfilerStart, context, cudaProfilerStart);
WARPSIM_DRIVER(cuProfilerStop, context, cudaProfilerStop);

}  // namespace warpsim::cudart
