#include "tools/cudart/client/per_thread.h"

#include <cuda_runtime_api.h>

// Not in the headers of every version.
extern "C" {
cudaError_t __cudaLaunchKernel(const void*, dim3, dim3, void**, std::size_t, cudaStream_t);
cudaError_t cudaGetDriverEntryPointByVersion(const char*, void**, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*);
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t, cudaGraph_t, const cudaGraphNode_t*,
                                          const struct cudaGraphEdgeData_st*, std::size_t, cudaStreamCaptureMode);
cudaError_t cudaStreamGetDevice(cudaStream_t, int*);
}

WARPSIM_PER_THREAD(__cudaLaunchKernel, _ptsz);
WARPSIM_PER_THREAD(cudaEventRecordWithFlags, _ptsz);
WARPSIM_PER_THREAD(cudaEventRecord, _ptsz);
WARPSIM_PER_THREAD(cudaFreeAsync, _ptsz);
WARPSIM_PER_THREAD(cudaGetDriverEntryPointByVersion, _ptsz);
WARPSIM_PER_THREAD(cudaGetDriverEntryPoint, _ptsz);
WARPSIM_PER_THREAD(cudaGraphInstantiateWithParams, _ptsz);
WARPSIM_PER_THREAD(cudaGraphLaunch, _ptsz);
WARPSIM_PER_THREAD(cudaGraphUpload, _ptsz);
WARPSIM_PER_THREAD(cudaLaunchCooperativeKernel, _ptsz);
WARPSIM_PER_THREAD(cudaLaunchHostFunc, _ptsz);
WARPSIM_PER_THREAD(cudaLaunchKernelExC, _ptsz);
WARPSIM_PER_THREAD(cudaLaunchKernel, _ptsz);
WARPSIM_PER_THREAD(cudaMallocAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMallocFromPoolAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpy2DArrayToArray, _ptds);
WARPSIM_PER_THREAD(cudaMemcpy2DAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpy2DFromArrayAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpy2DFromArray, _ptds);
WARPSIM_PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpy2DToArray, _ptds);
WARPSIM_PER_THREAD(cudaMemcpy2D, _ptds);
WARPSIM_PER_THREAD(cudaMemcpy3DAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpy3D, _ptds);
WARPSIM_PER_THREAD(cudaMemcpyAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpyFromArray, _ptds);
WARPSIM_PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpyFromSymbol, _ptds);
WARPSIM_PER_THREAD(cudaMemcpyToArray, _ptds);
WARPSIM_PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemcpyToSymbol, _ptds);
WARPSIM_PER_THREAD(cudaMemcpy, _ptds);
WARPSIM_PER_THREAD(cudaMemset2DAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemset2D, _ptds);
WARPSIM_PER_THREAD(cudaMemset3DAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemset3D, _ptds);
WARPSIM_PER_THREAD(cudaMemsetAsync, _ptsz);
WARPSIM_PER_THREAD(cudaMemset, _ptds);
WARPSIM_PER_THREAD(cudaStreamAddCallback, _ptsz);
WARPSIM_PER_THREAD(cudaStreamAttachMemAsync, _ptsz);
WARPSIM_PER_THREAD(cudaStreamBeginCapture, _ptsz);
WARPSIM_PER_THREAD(cudaStreamBeginCaptureToGraph, _ptsz);
WARPSIM_PER_THREAD(cudaStreamCopyAttributes, _ptsz);
WARPSIM_PER_THREAD(cudaStreamEndCapture, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetAttribute, _ptsz);
WARPSIM_PER_THREAD(cudaStreamSetAttribute, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetDevice, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetFlags, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetId, _ptsz);
WARPSIM_PER_THREAD(cudaStreamGetPriority, _ptsz);
WARPSIM_PER_THREAD(cudaStreamIsCapturing, _ptsz);
WARPSIM_PER_THREAD(cudaStreamQuery, _ptsz);
WARPSIM_PER_THREAD(cudaStreamSynchronize, _ptsz);
WARPSIM_PER_THREAD(cudaStreamWaitEvent, _ptsz);
