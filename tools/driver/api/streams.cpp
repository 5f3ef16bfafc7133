// Streams, events and host functions, which are the runtime's.
#include "tools/cudart/client/versions/shared.h"
#include "tools/driver/api/contexts.h"

namespace warpsim::cudart {
namespace {

void get_stream_device(cudaStream_t stream, int* gpu) {
  at(gpu) = ask_for<StreamFacts>(DescribeStream{stream_handle(stream)}).gpu;
}

void get_stream_context(cudaStream_t stream, Context** context) {
  int gpu = 0;
  get_stream_device(stream, &gpu);
  at(context) = context_on(gpu);
}

void get_stream_contexts(cudaStream_t stream, Context** context, void** green_context) {
  if (context != nullptr) get_stream_context(stream, context);
  if (green_context != nullptr) *green_context = nullptr;
}

}  // namespace

WARPSIM_DRIVER(cuStreamCreate, context, cudaStreamCreateWithFlags);
WARPSIM_DRIVER(cuStreamCreateWithPriority, context, cudaStreamCreateWithPriority);
WARPSIM_DRIVER(cuStreamDestroy_v2, start, cudaStreamDestroy);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetFlags, _ptsz, cudaStreamGetFlags);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetPriority, _ptsz, cudaStreamGetPriority);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetId, _ptsz, cudaStreamGetId);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetDevice, _ptsz, get_stream_device);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetCtx, _ptsz, get_stream_context);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetCtx_v2, _ptsz, get_stream_contexts);
WARPSIM_DRIVER_IN_STREAM(cuStreamGetAttribute, _ptsz, cudaStreamGetAttribute);
WARPSIM_DRIVER_IN_STREAM(cuStreamSetAttribute, _ptsz, cudaStreamSetAttribute);
WARPSIM_DRIVER_IN_STREAM(cuStreamCopyAttributes, _ptsz, cudaStreamCopyAttributes);
WARPSIM_DRIVER_IN_STREAM(cuStreamQuery, _ptsz, cudaStreamQuery);
WARPSIM_DRIVER_IN_STREAM(cuStreamSynchronize, _ptsz, cudaStreamSynchronize);
WARPSIM_DRIVER_IN_STREAM(cuStreamWaitEvent, _ptsz, cudaStreamWaitEvent);
WARPSIM_DRIVER_IN_STREAM(cuStreamAddCallback, _ptsz, cudaStreamAddCallback);
WARPSIM_DRIVER_IN_STREAM(cuStreamAttachMemAsync, _ptsz, cudaStreamAttachMemAsync);
WARPSIM_DRIVER_IN_STREAM(cuLaunchHostFunc, _ptsz, cudaLaunchHostFunc);

WARPSIM_DRIVER(cuEventCreate, context, cudaEventCreateWithFlags);
WARPSIM_DRIVER(cuEventDestroy_v2, start, cudaEventDestroy);
WARPSIM_DRIVER_IN_STREAM(cuEventRecord, _ptsz, cudaEventRecord);
WARPSIM_DRIVER_IN_STREAM(cuEventRecordWithFlags, _ptsz, cudaEventRecordWithFlags);
WARPSIM_DRIVER(cuEventQuery, start, cudaEventQuery);
WARPSIM_DRIVER(cuEventSynchronize, start, cudaEventSynchronize);
WARPSIM_DRIVER(cuEventElapsedTime, start, cudaEventElapsedTime);
WARPSIM_DRIVER(cuEventElapsedTime_v2, start, cudaEventElapsedTime);

}  // namespace warpsim::cudart
