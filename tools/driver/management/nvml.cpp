// The part of NVIDIA's management library that frameworks ask for. Each process has simulated GPUs of its own, so seen
// from outside they are always empty. Types are spelt out, since few toolkits come with nvml.h.
#include <algorithm>
#include <cstring>

#include "tools/driver/management/gpus.h"

namespace warpsim::cudart {
namespace {

enum NvmlResult : int {
  kNvmlSuccess = 0,
  kNvmlInvalidArgument = 2,
  kNvmlNotSupported = 3,
  kNvmlNotFound = 6,
  kNvmlTooSmall = 7,
  kNvmlNoDriver = 9,
};

using NvmlDevice = std::uintptr_t;  // the GPU's number plus one

bool is_device(NvmlDevice device) { return device >= 1 && device <= Gpus().count; }
unsigned number_of_device(NvmlDevice device) { return static_cast<unsigned>(device - 1); }

template <typename T>
NvmlResult give(T* out, const T& value, NvmlDevice device = 1) {
  if (out == nullptr || !is_device(device)) return kNvmlInvalidArgument;
  *out = value;
  return kNvmlSuccess;
}

NvmlResult give_text(char* out, unsigned room, const std::string& text, NvmlDevice device = 1) {
  if (out == nullptr || !is_device(device)) return kNvmlInvalidArgument;
  if (text.size() >= room) return kNvmlTooSmall;
  std::memcpy(out, text.c_str(), text.size() + 1);
  return kNvmlSuccess;
}

// A bus id may have a domain of four digits or of eight.
NvmlResult find_device(const char* text, std::string (*text_of)(unsigned), NvmlDevice* device) {
  if (text == nullptr || std::strlen(text) < std::strlen("01:00.0")) return kNvmlInvalidArgument;
  for (unsigned gpu = 0; gpu < Gpus().count; ++gpu) {
    if (text_of(gpu).ends_with(text)) return give(device, NvmlDevice{gpu} + 1);
  }
  return kNvmlNotFound;
}

struct NvmlMemory {
  std::uint64_t total, free, used;
};

struct NvmlMemoryV2 {
  unsigned version;
  std::uint64_t total, reserved, free, used;
};

}  // namespace

#define WARPSIM_NVML_SAME(name, original) decltype(original) name __attribute__((alias(#original)))
#define WARPSIM_NVML_UNSUPPORTED(name) \
  int name() { return kNvmlNotSupported; }

extern "C" {

int nvmlInit_v2() { return Gpus().count > 0 ? kNvmlSuccess : kNvmlNoDriver; }
int nvmlShutdown() { return kNvmlSuccess; }

const char* nvmlErrorString(int code) {
  switch (code) {
    case kNvmlSuccess:
      return "Success";
    case kNvmlInvalidArgument:
      return "Invalid Argument";
    case kNvmlNotSupported:
      return "Not Supported";
    case kNvmlNotFound:
      return "Not Found";
    case kNvmlTooSmall:
      return "Insufficient Size";
    case kNvmlNoDriver:
      return "Driver Not Loaded";
    default:
      return "Unknown Error";
  }
}

int nvmlSystemGetDriverVersion(char* text, unsigned room) { return give_text(text, room, kDriverRelease); }
int nvmlSystemGetNVMLVersion(char* text, unsigned room) {
  return give_text(text, room, std::string("13.") + kDriverRelease);
}
int nvmlSystemGetCudaDriverVersion_v2(int* version) { return give(version, 13000); }
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, Gpus().count); }

int nvmlDeviceGetHandleByIndex_v2(unsigned gpu, NvmlDevice* device) {
  return give(device, NvmlDevice{gpu} + 1, NvmlDevice{gpu} + 1);
}

int nvmlDeviceGetHandleByUUID(const char* uuid, NvmlDevice* device) { return find_device(uuid, uuid_of, device); }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, NvmlDevice* device) { return find_device(id, bus_id_of, device); }
int nvmlDeviceGetIndex(NvmlDevice device, unsigned* gpu) { return give(gpu, number_of_device(device), device); }
int nvmlDeviceGetName(NvmlDevice device, char* text, unsigned room) {
  return give_text(text, room, Gpus().name, device);
}

int nvmlDeviceGetUUID(NvmlDevice device, char* text, unsigned room) {
  return give_text(text, room, uuid_of(number_of_device(device)), device);
}

int nvmlDeviceGetCudaComputeCapability(NvmlDevice device, int* major, int* minor) {
  return std::max(give(major, Gpus().architecture / 10, device), give(minor, Gpus().architecture % 10, device));
}

int nvmlDeviceGetMemoryInfo(NvmlDevice device, NvmlMemory* memory) {
  return give(memory, {Gpus().memory_bytes, Gpus().memory_bytes, 0}, device);
}

int nvmlDeviceGetMemoryInfo_v2(NvmlDevice device, NvmlMemoryV2* memory) {
  if (memory == nullptr) return kNvmlInvalidArgument;
  return give(memory, {memory->version, Gpus().memory_bytes, 0, Gpus().memory_bytes, 0}, device);
}

int nvmlDeviceGetMaxClockInfo(NvmlDevice device, int clock, unsigned* mhz) {
  constexpr int kMemoryClock = 2;  // after those of graphics and of the SMs
  if (clock < 0 || clock > kMemoryClock) return kNvmlNotSupported;
  return give(mhz, clock == kMemoryClock ? Gpus().memory_mhz : Gpus().sm_mhz, device);
}

int nvmlDeviceGetComputeRunningProcesses(NvmlDevice device, unsigned* count) { return give(count, 0U, device); }

WARPSIM_NVML_SAME(nvmlInit, nvmlInit_v2);
WARPSIM_NVML_SAME(nvmlInitWithFlags, nvmlInit_v2);
WARPSIM_NVML_SAME(nvmlSystemGetCudaDriverVersion, nvmlSystemGetCudaDriverVersion_v2);
WARPSIM_NVML_SAME(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);
WARPSIM_NVML_SAME(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
WARPSIM_NVML_SAME(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2);
WARPSIM_NVML_SAME(nvmlDeviceGetMinorNumber, nvmlDeviceGetIndex);
WARPSIM_NVML_SAME(nvmlDeviceGetClockInfo, nvmlDeviceGetMaxClockInfo);
WARPSIM_NVML_SAME(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses);
WARPSIM_NVML_SAME(nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetComputeRunningProcesses);

// Many real GPUs lack these too, so callers expect the answer.
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetFanSpeed)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetGpuFabricInfoV)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetMigMode)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetNvLinkRemoteDeviceType)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetNvLinkRemotePciInfo_v2)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetNvLinkState)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetPowerManagementLimit)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetPowerUsage)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetTemperature)
WARPSIM_NVML_UNSUPPORTED(nvmlDeviceGetUtilizationRates)
}

}  // namespace warpsim::cudart
