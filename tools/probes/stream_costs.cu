// What streams, events, graphs and copies cost around the kernels: the host.*, stream.*, copy.* and pcie.* keys.
// Prints "name microseconds". Lines that start with "host" are by the host's clock, and mean nothing in a simulator.
// usage: stream_costs [REPEATS]
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

__global__ void empty() {}

__global__ void hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(cycles > 100000 ? 20000 : 0);
}

using Work = std::function<void()>;
constexpr int kChain = 32;
int repeats = 1;
cudaStream_t stream, other;
cudaEvent_t start, stop, fork_event, join_event;

void report(const std::string& name, int divisor, const std::function<double()>& sample) {
  std::vector<double> samples;
  if (repeats > 1) sample();
  for (int i = 0; i < repeats; ++i) samples.push_back(sample());
  std::sort(samples.begin(), samples.end());
  std::printf("%s %.3f\n", name.c_str(), samples[samples.size() / 2] / divisor);
}

// With `queued`, a long kernel goes first, so that all of the work is waiting and only the GPU's side shows.
void by_events(const std::string& name, bool queued, int count, const Work& work) {
  report(name, count, [&] {
    if (queued) hold<<<1, 1, 0, stream>>>(2000000);
    cudaEventRecord(start, stream);
    for (int i = 0; i < count; ++i) work();
    cudaEventRecord(stop, stream);
    cudaDeviceSynchronize();
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
    return milliseconds * 1e3;
  });
}

void by_host(const std::string& name, const Work& work) {
  report("host_" + name, kChain, [&] {
    const auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < kChain; ++i) work();
    const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - began;
    cudaDeviceSynchronize();
    return spent.count();
  });
}

void everywhere(const std::string& name, const Work& work) {
  by_host(name, work);
  by_events("idle_one_" + name, false, 1, work);
  by_events("idle_chain_" + name, false, kChain, work);
  by_events("queued_one_" + name, true, 1, work);
  by_events("queued_chain_" + name, true, kChain, work);
}

void beside(const Work& here, const Work& there) {
  cudaEventRecord(fork_event, stream);
  cudaStreamWaitEvent(other, fork_event);
  here();
  there();
  cudaEventRecord(join_event, other);
  cudaStreamWaitEvent(stream, join_event);
}

void launch() { empty<<<1, 32, 0, stream>>>(); }
void launch_beside() { empty<<<1, 32, 0, other>>>(); }
void launch_long() { hold<<<1, 32, 0, stream>>>(20000); }

Work as_graph(int count, const Work& work) {
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < count; ++i) work();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  return [instance] { cudaGraphLaunch(instance, stream); };
}

void probe_launches() {
  by_events("queued_nothing", true, 1, [] {});
  by_events("idle_nothing", false, 1, [] {});
  everywhere("launch", launch);
  everywhere("launch_20000_cycles", launch_long);
  everywhere("launch_and_marker", [] { launch(), cudaEventRecord(fork_event, stream); });
  everywhere("fork_and_join", [] { beside(launch, launch_beside); });
  everywhere("graph_of_1", as_graph(1, launch));
  by_host("graph_of_32", as_graph(kChain, launch));
  by_events("idle_graph_of_32", false, 1, as_graph(kChain, launch));
  by_events("queued_graph_of_32", true, 1, as_graph(kChain, launch));
  by_events("queued_graph_of_32_20000_cycles", true, 1, as_graph(kChain, launch_long));
  by_events("queued_graph_of_32_forks", true, 1, as_graph(kChain, [] { beside(launch, launch_beside); }));
  by_host("record", [] { cudaEventRecord(start, stream); });
  by_host("marker", [] { cudaEventRecord(fork_event, stream); });
  by_events("idle_launch_and_wait", false, kChain, [] { launch(), cudaStreamSynchronize(stream); });
}

void probe_copies() {
  constexpr size_t kMost = 64 << 20;
  char *device, *second, *pinned, *second_pinned;
  cudaMalloc(&device, kMost);
  cudaMalloc(&second, kMost);
  cudaMallocHost(&pinned, kMost);
  cudaMallocHost(&second_pinned, kMost);
  std::vector<char> pageable(kMost, 1);
  const auto copy = [](void* to, const void* from, size_t bytes, cudaStream_t in) -> Work {
    return [=] { cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, in); };
  };
  everywhere("to_device_64", copy(device, pinned, 64, stream));
  everywhere("to_host_64", copy(pinned, device, 64, stream));
  everywhere("within_64", copy(second, device, 64, stream));
  everywhere("memset_64", [&] { cudaMemsetAsync(device, 0, 64, stream); });
  everywhere("to_device_256K", copy(device, pinned, 256 << 10, stream));
  everywhere("to_host_256K", copy(pinned, device, 256 << 10, stream));
  everywhere("to_device_256K_and_launch", [&] { copy(device, pinned, 256 << 10, stream)(), launch(); });
  everywhere("to_host_256K_and_launch", [&] { copy(pinned, device, 256 << 10, stream)(), launch(); });
  for (size_t bytes = 4 << 10; bytes <= kMost; bytes *= 4) {
    const std::string size = "_" + std::to_string(bytes >> 10) + "K";
    by_events("pinned_to_device" + size, false, 1, copy(device, pinned, bytes, stream));
    by_events("pinned_to_host" + size, false, 1, copy(pinned, device, bytes, stream));
    by_events("pageable_to_device" + size, false, 1, copy(device, pageable.data(), bytes, stream));
    by_events("pageable_to_host" + size, false, 1, copy(pageable.data(), device, bytes, stream));
    by_events("both_ways" + size, true, 1,
              [&] { beside(copy(device, pinned, bytes, stream), copy(second_pinned, second, bytes, other)); });
    by_events("within" + size, true, 1, copy(second, device, bytes, stream));
    by_events("memset" + size, true, 1, [&] { cudaMemsetAsync(device, 0, bytes, stream); });
  }
}

int main(int argc, char** argv) {
  if (argc > 1) repeats = std::max(1, std::atoi(argv[1]));
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventCreateWithFlags(&fork_event, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&join_event, cudaEventDisableTiming);
  probe_launches();
  probe_copies();
  return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
