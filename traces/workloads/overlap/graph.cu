// Eight steps that each fork into two short kernels and join, launched call by call and then as a captured graph.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kBlocks = 4, kThreads = 64, kSteps = 8;
  const Stopwatch stopwatch(argc, argv);
  DeviceArray<float> left(kBlocks * kThreads), right(kBlocks * kThreads);
  const cudaStream_t trunk = new_stream(), branch = new_stream();
  cudaEvent_t forked, joined;
  CUDA_CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
  const auto steps = [&] {
    for (int step = 0; step < kSteps; ++step) {
      iterate<<<kBlocks, kThreads, 0, trunk>>>(left.data(), 2000);
      cudaEventRecord(forked, trunk);
      cudaStreamWaitEvent(branch, forked);
      iterate<<<kBlocks, kThreads, 0, trunk>>>(left.data(), 4000);
      iterate<<<kBlocks, kThreads, 0, branch>>>(right.data(), 6000);
      cudaEventRecord(joined, branch);
      cudaStreamWaitEvent(trunk, joined);
    }
  };
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CUDA_CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  steps();
  CUDA_CHECK(cudaStreamEndCapture(trunk, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&instance, graph, 0));
  stopwatch.time("streams", steps);
  stopwatch.time("graph", [&] { cudaGraphLaunch(instance, trunk); });
}
