// Uses each kind of call that a capture follows. `record` beside it captures it on a card, for tests that need none.
//
// usage: program [killed|texture|two_processes]
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

constexpr int kBlocks = 8, kThreads = 128, kCount = kBlocks * kThreads;
constexpr size_t kBytes = kCount * sizeof(float);

__constant__ float factor;
__device__ unsigned calls = 5;

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale(const float* in, float* out) { out[place()] = factor * in[place()] + calls; }

__global__ void count_call() { ++calls; }

__global__ void add(const float* in, float* sums) { sums[place()] += in[place()]; }

// The buffers are named only in memory.
__global__ void add_through_table(float* const* table, float* out) {
  out[place()] = table[0][place()] + table[1][place()];
}

__global__ void swap_in_cluster(float* values) {
  extern __shared__ float tile[];
  const auto cluster = cooperative_groups::this_cluster();
  tile[threadIdx.x] = values[place()];
  cluster.sync();
  values[place()] = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.sync();
}

__global__ void sample(cudaTextureObject_t texture, float* out) { out[place()] = tex1Dfetch<float>(texture, place()); }

float* allocate() {
  float* buffer = nullptr;
  cudaMalloc(&buffer, kBytes);
  cudaMemset(buffer, 0, kBytes);
  return buffer;
}

float* map_virtual_memory() {
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t bytes = 0;
  CUdeviceptr address = 0;
  CUmemGenericAllocationHandle handle = 0;
  cuMemGetAllocationGranularity(&bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  cuMemAddressReserve(&address, 4 * bytes, 0, 0, 0);
  cuMemCreate(&handle, bytes, &kind, 0);
  cuMemMap(address + bytes, bytes, 0, handle, 0);
  cuMemSetAccess(address + bytes, bytes, &access, 1);
  return reinterpret_cast<float*>(address + bytes);
}

void use_streams(const float* in, float* a, float* b) {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t scaled = nullptr;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&scaled);
  scale<<<kBlocks, kThreads, 0, first>>>(in, a);
  cudaEventRecord(scaled, first);
  cudaStreamWaitEvent(second, scaled);
  add<<<kBlocks, kThreads, 0, second>>>(a, b);
  cudaDeviceSynchronize();
}

void use_graph(const float* in, float* a, float* b) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(a, in, kBytes, cudaMemcpyDeviceToDevice, stream);
  add<<<kBlocks, kThreads, 0, stream>>>(a, b);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
}

void use_memory(float* a, float* b) {
  float *mapped = nullptr, **table = nullptr, *pooled = nullptr, *const own = map_virtual_memory();
  cudaMallocHost(&mapped, kBytes);
  cudaMemset(own, 0, kBytes);
  for (const float first : {1.0f, 5000.0f}) {
    std::iota(mapped, mapped + kCount, first);
    add<<<kBlocks, kThreads>>>(mapped, own);
    cudaDeviceSynchronize();
  }
  float* const buffers[] = {a, own};
  cudaMalloc(&table, sizeof buffers);
  cudaMemcpy(table, buffers, sizeof buffers, cudaMemcpyHostToDevice);
  cudaMallocAsync(&pooled, kBytes, nullptr);
  add_through_table<<<kBlocks, kThreads>>>(table, pooled);
  add<<<kBlocks, kThreads>>>(pooled, b);
  cudaFreeAsync(pooled, nullptr);
}

void use_cluster(float* values) {
  cudaLaunchAttribute pairs{.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {2, 1, 1}}};
  const cudaLaunchConfig_t config{kBlocks, kThreads, kThreads * sizeof(float), nullptr, &pairs, 1};
  cudaLaunchKernelEx(&config, swap_in_cluster, values);
}

void use_texture(float* in, float* out) {
  const cudaResourceDesc memory{cudaResourceTypeLinear, {.linear = {in, cudaCreateChannelDesc<float>(), kBytes}}};
  const cudaTextureDesc plain{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &memory, &plain, nullptr);
  sample<<<kBlocks, kThreads>>>(texture, out);
}

int main(int argc, char** argv) {
  const std::string variant = argc > 1 ? argv[1] : "";
  float *const in = allocate(), *const a = allocate(), *const b = allocate();
  std::vector<float> values(kCount);
  std::iota(values.begin(), values.end(), 0.0f);
  cudaMemcpy(in, values.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(factor, &values[3], sizeof(float));
  count_call<<<1, 1>>>();

  cudaProfilerStart();
  nvtxRangePushA("step");
  nvtxRangePushA("streams");
  use_streams(in, a, b);
  nvtxRangePop();
  if (variant == "killed") std::raise(SIGKILL);
  if (variant == "texture") use_texture(in, a);
  if (variant == "two_processes" && std::system(argv[0]) != 0) return 1;
  const nvtxRangeId_t range = nvtxRangeStartA("graph");
  use_graph(in, a, b);
  nvtxRangeEnd(range);
  nvtxRangePop();
  cudaProfilerStop();

  use_memory(a, b);
  use_cluster(b);
  cudaMemcpy(values.data(), b, kBytes, cudaMemcpyDeviceToHost);
  std::printf("%.0f\n", std::accumulate(values.begin(), values.end(), 0.0));
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
