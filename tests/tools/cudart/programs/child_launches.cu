// Scenarios in which kernels launch kernels. Build it with -rdc=true.
#include <cassert>

#include "scenarios.cuh"

__global__ void append(int* number, char digit, double base) { *number = static_cast<int>(*number * base) + digit; }

__global__ void tree(int* leaves, int depth) {
  if (depth == 0) {
    atomicAdd(leaves, 1);
  } else {
    tree<<<1, 2, 0, cudaStreamFireAndForget>>>(leaves, depth - 1);
  }
}

__global__ void append_later(int* number, char digit) { append<<<1, 1>>>(number, digit, 10); }

__global__ void in_order(int* number) {
  append_later<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 4);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 5, 10);
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaMemsetAsync(number, 0, sizeof(int));
  append_later<<<1, 1>>>(number, 1);
  append<<<1, 1>>>(number, 2, 10);
  cudaEventRecord(event);
  cudaStreamWaitEvent(stream, event);
  append<<<1, 1, 0, stream>>>(number, 3, 10);
  cudaMemcpyAsync(number + 1, number, sizeof(int), cudaMemcpyDeviceToDevice, stream);
  cudaStreamDestroy(stream), cudaEventDestroy(event);
}

__global__ void too_large(int* leaves) {
  tree<<<1, 1024 + threadIdx.x>>>(leaves, 0);
  printf("%s, ", cudaGetErrorName(cudaGetLastError()));
  assert(cudaPeekAtLastError() == cudaSuccess);
}

SCENARIO(recursion) {
  int* leaves = device_zeros(1);
  tree<<<1, 2>>>(leaves, 3);
  VALUE(fetch(leaves));
}

SCENARIO(order) {
  int* number = device_zeros(2);
  for (int round = 0; round < 2; ++round) in_order<<<1, 1>>>(number);
  append<<<1, 1>>>(number, 6, 10);
  VALUE(fetch(number));
  VALUE(fetch(number + 1));
}

SCENARIO(refused) {
  int* leaves = device_zeros(1);
  too_large<<<1, 2>>>(leaves);
  VALUE(fetch(leaves));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
