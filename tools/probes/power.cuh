// Repeats a launch while reading the board's power through NVML, which is loaded only when it is needed.
#pragma once

#include <dlfcn.h>

#include <chrono>
#include <cstring>
#include <functional>

#include "../../traces/workloads/common.cuh"

class PowerMeter {
 public:
  PowerMeter() {
    void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    char bus[32];
    CUDA_CHECK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    if (nvml == nullptr || reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"))() != 0 ||
        reinterpret_cast<int (*)(const char*, void**)>(dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2"))(bus, &card_) !=
            0) {
      std::fprintf(stderr, "power: NVML does not answer; --measure needs a real card and its driver\n");
      std::exit(2);
    }
    milliwatts_ = reinterpret_cast<int (*)(void*, unsigned*)>(dlsym(nvml, "nvmlDeviceGetPowerUsage"));
    megahertz_ = reinterpret_cast<int (*)(void*, int, unsigned*)>(dlsym(nvml, "nvmlDeviceGetClockInfo"));
    std::printf("kernel,held_out,watts,sm_mhz,period_ns,empty_period_ns\n");
  }

  // NVML averages over the last second, so only the end of the loop is read. The first kernel must be an empty one.
  void measure(const char* kernel, bool held_out, const std::function<void(cudaStream_t)>& launch) {
    constexpr int kPerGraph = 500, kSmClock = 1;
    constexpr double kSettleSeconds = 1.5, kSeconds = 2;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t loop;
    CUDA_CHECK(cudaStreamCreate(&stream));
    CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kPerGraph; ++i) launch(stream);
    CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
    CUDA_CHECK(cudaGraphInstantiate(&loop, graph, 0));

    const auto start = std::chrono::steady_clock::now();
    double seconds = 0, watts = 0, mhz = 0, samples = 0, launches = 0;
    while (seconds < kSeconds || samples == 0) {
      CUDA_CHECK(cudaGraphLaunch(loop, stream));
      unsigned power = 0, clock = 0;
      if (seconds > kSettleSeconds && milliwatts_(card_, &power) == 0 && megahertz_(card_, kSmClock, &clock) == 0) {
        watts += power / 1e3, mhz += clock, ++samples;
      }
      CUDA_CHECK(cudaStreamSynchronize(stream));
      launches += kPerGraph;
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (seconds > 10 * kSeconds && samples == 0) std::exit(2);
    }
    const double period = seconds * 1e9 / launches;
    if (empty_period_ == 0) empty_period_ = period;
    std::printf("%s,%d,%.1f,%.0f,%.0f,%.0f\n", kernel, held_out, watts / samples, mhz / samples, period, empty_period_);
    CUDA_CHECK(cudaGraphExecDestroy(loop));
    CUDA_CHECK(cudaGraphDestroy(graph));
    CUDA_CHECK(cudaStreamDestroy(stream));
  }

 private:
  double empty_period_ = 0;
  void* card_ = nullptr;
  int (*milliwatts_)(void*, unsigned*) = nullptr;
  int (*megahertz_)(void*, int, unsigned*) = nullptr;
};
