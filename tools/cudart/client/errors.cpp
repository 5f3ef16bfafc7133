// The last error, and the names and texts of the errors that programs meet. Programs print these, so they are the
// real runtime's.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <utility>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {
namespace {

struct ErrorText {
  cudaError_t code;
  const char* name;
  const char* text;
};

#define WARPSIM_ERROR(code, text) \
  { code, #code, text }

constexpr auto kErrors = std::to_array<ErrorText>({
    WARPSIM_ERROR(cudaSuccess, "no error"),
    WARPSIM_ERROR(cudaErrorInvalidValue, "invalid argument"),
    WARPSIM_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    WARPSIM_ERROR(cudaErrorInitializationError, "initialization error"),
    WARPSIM_ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    WARPSIM_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    WARPSIM_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    WARPSIM_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    WARPSIM_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    WARPSIM_ERROR(cudaErrorInvalidTexture, "invalid texture reference"),
    WARPSIM_ERROR(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    WARPSIM_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    WARPSIM_ERROR(cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"),
    WARPSIM_ERROR(cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"),
    WARPSIM_ERROR(cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
    WARPSIM_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    WARPSIM_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    WARPSIM_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    WARPSIM_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    WARPSIM_ERROR(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
    WARPSIM_ERROR(cudaErrorDeviceUninitialized, "invalid device context"),
    WARPSIM_ERROR(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    WARPSIM_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    WARPSIM_ERROR(cudaErrorInvalidPtx, "a PTX JIT compilation failed"),
    WARPSIM_ERROR(cudaErrorDeviceUninitialized, "invalid device context"),
    WARPSIM_ERROR(cudaErrorFileNotFound, "file not found"),
    WARPSIM_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    WARPSIM_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    WARPSIM_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    WARPSIM_ERROR(cudaErrorNotReady, "device not ready"),
    WARPSIM_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    WARPSIM_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    WARPSIM_ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    WARPSIM_ERROR(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    WARPSIM_ERROR(cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    WARPSIM_ERROR(cudaErrorAssert, "device-side assert triggered"),
    WARPSIM_ERROR(cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"),
    WARPSIM_ERROR(cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    WARPSIM_ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    WARPSIM_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    WARPSIM_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    WARPSIM_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    WARPSIM_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    WARPSIM_ERROR(cudaErrorNotSupported, "operation not supported"),
    WARPSIM_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    WARPSIM_ERROR(cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    WARPSIM_ERROR(cudaErrorStreamCaptureMerge, "operation would result in a merge of separate capture sequences"),
    WARPSIM_ERROR(cudaErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began"),
    WARPSIM_ERROR(cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    WARPSIM_ERROR(cudaErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream"),
    WARPSIM_ERROR(cudaErrorStreamCaptureImplicit,
                  "operation would make the legacy stream depend on a capturing blocking stream"),
    WARPSIM_ERROR(cudaErrorCapturedEvent, "operation not permitted on an event last recorded in a capturing stream"),
    WARPSIM_ERROR(cudaErrorGraphExecUpdateFailure,
                  "the graph update was not performed because it included changes which violated constraints specific "
                  "to instantiated graph update"),
    WARPSIM_ERROR(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"),
    WARPSIM_ERROR(cudaErrorUnknown, "unknown error"),
});

const char* look_up(cudaError_t code, const char* ErrorText::*field) {
  const auto* found = std::ranges::find(kErrors, code, &ErrorText::code);
  return found == kErrors.end() ? "unrecognized error code" : found->*field;
}

// warpsim fails the run if the error of a refused launch is never read, or is overwritten by another first.
cudaError_t read_last_error() {
  ThreadState& thread = this_thread();
  const cudaError_t code = thread.last_error;
  const std::optional<UnreadLaunch> launch = std::exchange(thread.unread_launch, std::nullopt);
  if (launch && launch->code == code) api([&] { ask(launch->receipt); });
  thread.last_error = code;
  return code;
}

}  // namespace

extern "C" {

const char* cudaGetErrorName(cudaError_t code) { return look_up(code, &ErrorText::name); }
const char* cudaGetErrorString(cudaError_t code) { return look_up(code, &ErrorText::text); }

// Reading clears even the error of a fault, which the next call that uses the device gives again.
cudaError_t cudaGetLastError() {
  const cudaError_t code = read_last_error();
  this_thread().last_error = cudaSuccess;
  return code;
}

cudaError_t cudaPeekAtLastError() { return read_last_error(); }
}

}  // namespace warpsim::cudart
