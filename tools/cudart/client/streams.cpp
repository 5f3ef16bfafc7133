// Streams, events and host functions.
#include <cuda_runtime_api.h>

#include <memory>

#include "tools/cudart/client/connection.h"
#include "tools/cudart/client/ipc.h"

namespace warpsim::cudart {
namespace {

StreamFacts facts_of(cudaStream_t stream) { return ask_for<StreamFacts>(DescribeStream{stream_handle(stream)}); }

struct Callback {
  cudaStreamCallback_t function;
  cudaStream_t stream;
  void* argument;
};

void call_once(void* pending) {
  const std::unique_ptr<Callback> callback(static_cast<Callback*>(pending));
  callback->function(callback->stream, this_thread().stream_status, callback->argument);
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&] {
    require(stream != nullptr);
    *stream = pointer_to<cudaStream_t>(ask(CreateStream{flags, priority}).value);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&] { ask(DestroyStream{number_of(stream)}); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&] { at(flags) = facts_of(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&] { at(priority) = facts_of(stream).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* gpu) {
  return api([&] { at(gpu) = facts_of(stream).gpu; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api([&] { at(id) = stream_handle(stream) * kMostGpus + static_cast<unsigned>(facts_of(stream).gpu); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] { ask(AwaitStream{stream_handle(stream), false}); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&] { require(ask(AwaitStream{stream_handle(stream), true}).value != 0, cudaErrorNotReady); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api([&] {
    require(flags <= cudaEventWaitExternal);
    if (flags == cudaEventWaitExternal) return static_cast<void>(ask(PlaceEvent{number_of(event), true, into(stream)}));
    ask(WaitEvent{number_of(event), stream_handle(stream)});
  });
}

// Managed memory never migrates, so every stream may always use it.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* /*pointer*/, std::size_t /*bytes*/,
                                     unsigned /*flags*/) {
  return api([&] { facts_of(stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return api([&] {
    require(function != nullptr);
    ask(HostCall{number_of(function), number_of(argument), into(stream)});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* argument, unsigned flags) {
  return api([&] {
    require(function != nullptr && flags == 0);
    require(facts_of(stream).capture_status == cudaStreamCaptureStatusNone, cudaErrorStreamCaptureUnsupported);
    ask(HostCall{number_of(call_once), number_of(new Callback{function, stream, argument}), into(stream), true});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&] {
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    *event = pointer_to<cudaEvent_t>(ask(CreateEvent{(flags & cudaEventDisableTiming) == 0}).value);
    if ((flags & cudaEventInterprocess) != 0) allow_export(*event);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] { ask(DestroyEvent{number_of(event)}); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api([&] {
    require(flags <= cudaEventRecordExternal);
    if (flags == cudaEventRecordExternal)
      return static_cast<void>(ask(PlaceEvent{number_of(event), false, into(stream)}));
    ask(RecordEvent{number_of(event), stream_handle(stream)});
    finish_if_exported(event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] { ask(AwaitEvent{number_of(event), false}); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&] { require(ask(AwaitEvent{number_of(event), true}).value != 0, cudaErrorNotReady); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&] { at(milliseconds) = ask_for<float>(ElapsedTime{number_of(start), number_of(end)}); });
}
}

}  // namespace warpsim::cudart
