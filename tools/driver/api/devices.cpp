// A CUdevice is the GPU's number.
#include <cstdio>

#include "tools/cudart/client/device.h"
#include "tools/driver/api/entry.h"

namespace warpsim::cudart {
namespace {

void get_device(int* device, int number) {
  require_device(number);
  at(device) = number;
}

void get_device_name(char* name, int room, int gpu) {
  require_device(gpu);
  require(name != nullptr && room > 0);
  static_cast<void>(std::snprintf(name, static_cast<std::size_t>(room), "%s", device_facts().name.data()));
}

void get_device_uuid(std::array<char, 16>* uuid, int gpu) {
  require_device(gpu);
  at(uuid) = {'w', 'a', 'r', 'p', 's', 'i', 'm', static_cast<char>(gpu)};
}

void get_total_memory(std::size_t* bytes, int gpu) {
  require_device(gpu);
  at(bytes) = device_facts().memory_bytes;
}

// The runtime's attributes have the same numbers.
void get_device_attribute(int* value, CUdevice_attribute attribute, int gpu) {
  check(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), gpu));
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) *value = 1;
  if (attribute == CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) *value = device_facts().architecture >= 90 ? 1 : 0;
}

void get_capability(int* major, int* minor, int gpu) {
  get_device_attribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu);
  get_device_attribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu);
}

}  // namespace

WARPSIM_DRIVER(cuDeviceGet, start, get_device);
WARPSIM_DRIVER(cuDeviceGetCount, start, cudaGetDeviceCount);
WARPSIM_DRIVER(cuDeviceGetName, start, get_device_name);
WARPSIM_DRIVER(cuDeviceGetUuid, start, get_device_uuid);
WARPSIM_DRIVER(cuDeviceGetUuid_v2, start, get_device_uuid);
WARPSIM_DRIVER(cuDeviceTotalMem_v2, start, get_total_memory);
WARPSIM_DRIVER(cuDeviceGetAttribute, start, get_device_attribute);
WARPSIM_DRIVER(cuDeviceComputeCapability, start, get_capability);
WARPSIM_DRIVER(cuDeviceGetPCIBusId, start, cudaDeviceGetPCIBusId);
WARPSIM_DRIVER(cuDeviceGetByPCIBusId, start, cudaDeviceGetByPCIBusId);
WARPSIM_DRIVER(cuDeviceCanAccessPeer, start, cudaDeviceCanAccessPeer);
WARPSIM_DRIVER(cuDeviceGetP2PAttribute, start, cudaDeviceGetP2PAttribute);

}  // namespace warpsim::cudart
