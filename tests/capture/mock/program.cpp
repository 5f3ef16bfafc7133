// A program on the mock card: three launches of saxpy, with one thing changed before the second.
//
// usage: capture_mock [wrong|rounded|host_write|free|ipc|nccl|second_gpu|killed]
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <iterator>
#include <numeric>
#include <span>

#include "tests/capture/mock/card.h"

extern "C" int InitializeInjection();  // NOLINT(readability-identifier-naming): the driver's name

namespace warpsim::mock {
namespace {

constexpr std::size_t kCount = 1 << 16;

std::span<float> allocate(CUpti_CallbackId id = CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2,
                          const char* name = "cuMemAlloc_v2") {
  void* const memory =
      mmap(nullptr, kCount * sizeof(float), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto address = reinterpret_cast<CUdeviceptr>(memory);
  const cuMemAlloc_v2_params arguments{&address, kCount * sizeof(float)};
  call(id, name, &arguments);
  return {static_cast<float*>(memory), kCount};
}

// The mock computes with `factor`, whatever it was given.
void launch(std::span<float> x, std::span<float> y, float factor = 2) {
  int count = kCount;
  float given = 2, *first = x.data(), *second = y.data();
  std::array<void*, 4> parameters{&count, &given, static_cast<void*>(&first), static_cast<void*>(&second)};
  const cuLaunchKernel_params arguments{reinterpret_cast<CUfunction>(&kernel_name),
                                        kCount / 256,
                                        1,
                                        1,
                                        256,
                                        1,
                                        1,
                                        0,
                                        nullptr,
                                        parameters.data(),
                                        nullptr};
  call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel", &arguments, [&] {
    std::ranges::transform(x, y, y.begin(), [factor](float one, float other) { return factor * one + other; });
  });
}

void run(std::string_view change) {
  std::ifstream cubin("tools/fuzz/seeds/fatbin/saxpy.cubin", std::ios::binary);
  load_module({std::istreambuf_iterator<char>(cubin), {}});
  const std::span x = allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, "cuMemAllocManaged"), unused = allocate();
  std::span y = allocate();
  std::ranges::fill(x, 1.0F);
  std::iota(unused.begin(), unused.end(), 1.0F);
  launch(x, y);

  if (change == "host_write") std::ranges::fill(x, 7.0F);
  if (change == "free") {
    const cuMemFree_v2_params arguments{reinterpret_cast<CUdeviceptr>(y.data())};
    call(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, "cuMemFree_v2", &arguments, [&] { munmap(y.data(), y.size_bytes()); });
    y = allocate();
  }
  if (change == "ipc") call(CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2, "cuIpcOpenMemHandle_v2", nullptr);
  if (change == "nccl") kernel_name = "ncclDevKernel_AllReduce";
  if (change == "second_gpu") current_device = 1;
  if (change == "killed") static_cast<void>(std::raise(SIGKILL));
  launch(x, y, change == "wrong" ? 5 : change == "rounded" ? 2.0001F : 2);
  launch(x, y);
}

}  // namespace
}  // namespace warpsim::mock

int main(int argc, char** argv) {
  InitializeInjection();
  warpsim::mock::run(argc > 1 ? argv[1] : "");
}
