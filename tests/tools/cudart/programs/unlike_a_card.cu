// Scenarios in which warpsim has something to say that a card does not, or that need more than one GPU or process.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "scenarios.cuh"

__device__ int visits = 0;

__global__ void count(int* value) { *value += ++visits; }
__global__ void say() { printf("from the kernel\n"); }
__global__ void set(int* value, int to) { *value = to; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) continue;
}

SCENARIO(unsupported_call) { SHOW(cudaDestroyExternalMemory(nullptr)); }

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

SCENARIO(refused_unread) {
  say<<<1, 2000>>>();
  SHOW(cudaDeviceSynchronize());
}

SCENARIO(refused_then_exit) {
  say<<<1, 2000>>>();
  _exit(0);
}

SCENARIO(refused_overwritten) {
  say<<<1, 2000>>>();
  cudaSetDevice(-1);
  SHOW(cudaGetLastError());
  say<<<1, 2000>>>();
  SHOW(cudaGetLastError());
}

SCENARIO(refused_in_other_thread) {
  std::thread([] { say<<<1, 2000>>>(); }).join();
  SHOW(cudaGetLastError());
}

SCENARIO(refused_read) {
  for (int round = 0; round < 2; ++round) say<<<1, 2000>>>();
  say<<<1, 1>>>();
  SHOW(cudaGetLastError());
}

SCENARIO(refused_peeked) {
  say<<<1, 2000>>>();
  SHOW(cudaPeekAtLastError());
}

SCENARIO(refused_returned) { SHOW(cudaLaunchKernel(say, 1, 2000, nullptr)); }

SCENARIO(pool_of_stream) {
  cudaStream_t stream;
  cudaMemPool_t pool;
  cudaPointerAttributes attributes{};
  size_t free = 0, total = 0;
  int *of_stream = nullptr, *of_pool = nullptr;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaSetDevice(1);
  cudaStreamCreate(&stream);
  cudaSetDevice(0);
  cudaMallocAsync(&of_stream, 4096, stream);
  cudaMallocFromPoolAsync(&of_pool, 512, pool, stream);
  for (int* values : {of_stream, of_pool}) {
    cudaPointerGetAttributes(&attributes, values);
    cudaSetDevice(attributes.device);
    cudaMemGetInfo(&free, &total);
    std::printf("%zu on %d\n", total - free, attributes.device);
  }
}

// Besides the view that any registration has, the pages themselves must be a mapping of the shared file.
SCENARIO(registered_pages) {
  const size_t bytes = size_t{130} << 20, last = bytes / sizeof(int) - 1;
  int* values = static_cast<int*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  cudaHostRegister(values, bytes, cudaHostRegisterMapped);
  set<<<1, 1>>>(values + last, 1);
  cudaDeviceSynchronize();

  if (fork() == 0) _exit(values[last]++);
  int status = 0;
  wait(&status);
  VALUE(WEXITSTATUS(status));
  VALUE(values[last]);
  const auto shared_mappings = [] { return std::system("test $(grep -c memfd:warpsim /proc/$PPID/maps) -gt 1") == 0; };
  VALUE(shared_mappings());
  cudaHostUnregister(values);
  VALUE(shared_mappings());
  VALUE(values[last]);
}

// Without cudaHostRegisterMapped, the kernels would fault on a copy. $DATA names the file.
SCENARIO(registered_file) {
  const int file = open(std::getenv("DATA"), O_RDWR);
  int* written = static_cast<int*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, file, 4096)) + 1;
  int* read_only = static_cast<int*>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, file, 0));
  cudaHostRegister(written, 4096, cudaHostRegisterDefault);
  cudaHostRegister(read_only, 4096, cudaHostRegisterReadOnly);
  count<<<1, 1>>>(written + 1023);
  set<<<1, 1>>>(read_only, 0);
  SHOW(cudaHostUnregister(written));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
