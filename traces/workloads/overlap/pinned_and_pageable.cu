// A copy each way, in two streams. From pinned memory they overlap; from pageable memory the host does the work.
#include "overlap.cuh"

int main(int argc, char** argv) {
  constexpr size_t kBytes = 24 << 20;
  const Stopwatch stopwatch(argc, argv);
  DeviceArray<char> inbound(kBytes), outbound(kBytes);
  char* const pinned = pinned_zeros<char>(2 * kBytes);
  std::vector<char> pageable(2 * kBytes);
  const cudaStream_t in = new_stream(), out = new_stream();
  const auto exchange = [&](char* host) {
    cudaMemcpyAsync(inbound.data(), host, kBytes, cudaMemcpyHostToDevice, in);
    cudaMemcpyAsync(host + kBytes, outbound.data(), kBytes, cudaMemcpyDeviceToHost, out);
  };
  stopwatch.time("pinned", [&] { exchange(pinned); });
  stopwatch.time("pageable", [&] { exchange(pageable.data()); });
}
