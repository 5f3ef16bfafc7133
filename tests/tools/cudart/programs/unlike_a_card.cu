// Scenarios in which warpsim has something to say that a card does not, or that need more than one GPU or process.
#include <sys/mman.h>

#include <cassert>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "scenarios.cuh"

__device__ int visits = 0;

__global__ void count(int* value) { *value += ++visits; }
__global__ void say() { printf("from the kernel\n"); }
__global__ void insist(int value) { assert(value == 1); }
__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) continue;
}

SCENARIO(unsupported_call) {
  cudaIpcMemHandle_t handle;
  SHOW(cudaIpcGetMemHandle(&handle, device_zeros(1)));
}

SCENARIO(exit_status) {
  say<<<1, 1>>>();
  std::exit(7);
}

SCENARIO(crash) {
  count<<<1, 1>>>(device_zeros(1));
  cudaDeviceSynchronize();
  std::abort();
}

SCENARIO(assertion) {
  insist<<<1, 1>>>(2);
  SHOW(cudaDeviceSynchronize());
}

SCENARIO(deadlock) {
  std::puts("before");
  wait_for<<<1, 1>>>(device_zeros(1));
  cudaDeviceSynchronize();
  std::puts("after");
}

SCENARIO(child_environment) { std::system("env | grep -c -e cudart.so -e WARPSIM_CONNECTION"); }

// Each copy is moved in several pieces, but for the one whose sides overlap.
SCENARIO(large_copies) {
  const size_t count = 1300001, bytes = count * sizeof(int);
  std::vector<int> sent(count), back(count);
  std::iota(sent.begin(), sent.end(), 1);
  int *first = device_zeros(count), *second = device_zeros(count + 1);
  cudaMemcpy(first, sent.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(second, first, bytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(second + 1, second, bytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(back.data(), second + 1, bytes, cudaMemcpyDeviceToHost);
  VALUE(back == sent);

  char* holed = static_cast<char*>(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(holed + (3 << 20), 1 << 16, PROT_NONE);
  SHOW(cudaMemcpy(first, holed, bytes, cudaMemcpyHostToDevice));
}

SCENARIO(two_gpus) {
  int gpus = 0;
  cudaGetDeviceCount(&gpus);
  VALUE(gpus);
  int* first = device_zeros(1);
  for (int round = 0; round < 2; ++round) count<<<1, 1>>>(first);
  cudaSetDevice(1);
  int* second = device_zeros(1);
  cudaMemcpyPeer(second, 1, first, 0, sizeof(int));
  count<<<1, 1>>>(second);  // this GPU has its own `visits`
  VALUE(fetch(second));
}

// Both processes get the same address, and each must see only what it wrote there.
SCENARIO(own_memory) {
  int* value = device_zeros(1);
  for (int round = 0; round < 3; ++round) count<<<1, 1>>>(value), cudaDeviceSynchronize();
  VALUE(fetch(value));
}

SCENARIO(default_streams) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  say<<<1, 1, 0, stream>>>();
  cudaStreamSynchronize(nullptr);
  std::puts("waited");
  cudaDeviceSynchronize();
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
