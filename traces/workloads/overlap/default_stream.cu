// A kernel in the default stream between two in other streams: blocking streams take turns with it, others do not.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kBlocks = 4, kThreads = 64, kRounds = 30000;
  const Stopwatch stopwatch(argc, argv);
  DeviceArray<float> first(kBlocks * kThreads), second(kBlocks * kThreads), third(kBlocks * kThreads);
  cudaStream_t blocking[2] = {new_stream(), new_stream()}, independent[2];
  for (cudaStream_t& stream : independent) CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const auto three = [&](const cudaStream_t* streams) {
    iterate<<<kBlocks, kThreads, 0, streams[0]>>>(first.data(), kRounds);
    iterate<<<kBlocks, kThreads>>>(second.data(), kRounds);
    iterate<<<kBlocks, kThreads, 0, streams[1]>>>(third.data(), kRounds);
  };
  stopwatch.time("blocking", [&] { three(blocking); }, blocking[1]);
  stopwatch.time("non_blocking", [&] { three(independent); }, independent[1]);
}
