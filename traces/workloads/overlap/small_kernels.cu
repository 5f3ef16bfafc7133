// Two kernels that each leave most of the GPU idle, in one stream and then in two.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr int kBlocks = 8, kThreads = 64, kRounds = 40000;
  const Stopwatch stopwatch(argc, argv);
  DeviceArray<float> first(kBlocks * kThreads), second(kBlocks * kThreads);
  const cudaStream_t one = new_stream(), two = new_stream();
  const auto both = [&](cudaStream_t stream_of_second) {
    iterate<<<kBlocks, kThreads, 0, one>>>(first.data(), kRounds);
    iterate<<<kBlocks, kThreads, 0, stream_of_second>>>(second.data(), kRounds);
  };
  stopwatch.time("one_stream", [&] { both(one); });
  stopwatch.time("two_streams", [&] { both(two); });
}
