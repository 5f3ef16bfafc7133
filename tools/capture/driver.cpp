#include "tools/capture/driver.h"

#include <cerrno>
#include <cstdlib>
#include <map>

namespace warpsim::capturing {
namespace {

// The legacy stream would wait for the program's streams, which is an error while one of them builds a graph.
CUstream own_stream() {
  static std::map<unsigned long long, CUstream> streams;  // by context
  unsigned long long context = 0;
  require(cuCtxGetId(nullptr, &context), "find the context");
  CUstream& stream = streams[context];
  if (stream == nullptr) require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream");
  return stream;
}

}  // namespace

void require(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  cuGetErrorName(result, &name);
  throw Refusal(std::string("the driver could not ") + action + ": " + name);
}

std::string read_device(Address address, std::uint64_t bytes) {
  std::string contents(bytes, '\0');
  CUstream stream = own_stream();
  require(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(contents.data()), address, bytes, stream), "read memory");
  require(cuStreamSynchronize(stream), "read memory");
  return contents;
}

wcap::Stream describe(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return {};
  unsigned long long id = 0;
  unsigned flags = 0;
  int priority = 0;
  require(cuStreamGetId(stream, &id), "describe a stream");
  require(cuStreamGetFlags(stream, &flags), "describe a stream");
  require(cuStreamGetPriority(stream, &priority), "describe a stream");
  return {id + 1, priority, (flags & CU_STREAM_NON_BLOCKING) == 0};
}

bool is_building_graph(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

wcap::Origin describe_origin() {
  CUdevice device = 0;
  require(cuCtxGetDevice(&device), "find the GPU");
  std::array<char, 256> name{};
  require(cuDeviceGetName(name.data(), name.size(), device), "describe the GPU");
  const auto attribute = [device](CUdevice_attribute which) {
    int value = 0;
    require(cuDeviceGetAttribute(&value, which, device), "describe the GPU");
    return static_cast<std::uint32_t>(value);
  };
  return {program_invocation_short_name, name.data(),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
}

std::string setting(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace warpsim::capturing
