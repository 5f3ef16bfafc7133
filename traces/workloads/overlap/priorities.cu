// When a short kernel finishes if it is launched behind many waves of another, at the same and at a higher priority.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kSms = 132, kWaves = 12, kRounds = 4000, kThreads = 32;
  constexpr int kSharedBytes = 100 << 10;  // lets only two blocks onto an SM, so that blocks must queue
  const Stopwatch stopwatch(argc, argv);
  CUDA_CHECK(cudaFuncSetAttribute(iterate, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  DeviceArray<float> bulk(2 * kSms * kWaves * kThreads), urgent(kSms * kThreads);
  int lowest = 0, highest = 0;
  CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  const cudaStream_t background = new_stream(lowest), equal = new_stream(lowest), high = new_stream(highest);
  const auto both = [&](cudaStream_t stream) {
    iterate<<<2 * kSms * kWaves, kThreads, kSharedBytes, background>>>(bulk.data(), kRounds);
    iterate<<<kSms, kThreads, kSharedBytes, stream>>>(urgent.data(), 3 * kRounds);
  };
  stopwatch.time("same_priority", [&] { both(equal); }, equal);
  stopwatch.time("higher_priority", [&] { both(high); }, high);
}
