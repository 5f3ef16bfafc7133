// Device attributes, and cudaDeviceProp, which holds the same values in a layout that differs between versions.
#include <algorithm>
#include <limits>

#include "tools/cudart/client/device.h"

namespace warpsim::cudart {
namespace {

constexpr int kLargest = std::numeric_limits<int>::max();
constexpr int kLastAttribute = 147;

// A field of cudaDeviceProp, in the order of the struct.
struct Field {
  enum Kind : std::uint8_t { plain, wide, before_13 };  // an int; a size_t; an int that CUDA 13 dropped

  int attribute;  // 0 for a feature that is absent
  Kind kind = plain;
  unsigned count = 1;
};

constexpr Field absent(unsigned count) { return {0, Field::plain, count}; }

constexpr auto kFields = std::to_array<Field>({
    {cudaDevAttrMaxSharedMemoryPerBlock, Field::wide},
    {cudaDevAttrMaxRegistersPerBlock},
    {cudaDevAttrWarpSize},
    {cudaDevAttrMaxPitch, Field::wide},
    {cudaDevAttrMaxThreadsPerBlock},
    {cudaDevAttrMaxBlockDimX, Field::plain, 3},
    {cudaDevAttrMaxGridDimX, Field::plain, 3},
    {cudaDevAttrClockRate, Field::before_13},
    {cudaDevAttrTotalConstantMemory, Field::wide},
    {cudaDevAttrComputeCapabilityMajor},
    {cudaDevAttrComputeCapabilityMinor},
    {cudaDevAttrTextureAlignment, Field::wide},
    {cudaDevAttrTexturePitchAlignment, Field::wide},
    {cudaDevAttrGpuOverlap, Field::before_13},
    {cudaDevAttrMultiProcessorCount},
    {cudaDevAttrKernelExecTimeout, Field::before_13},
    {cudaDevAttrIntegrated},
    {cudaDevAttrCanMapHostMemory},
    {cudaDevAttrComputeMode, Field::before_13},
    {cudaDevAttrMaxTexture1DWidth},
    {cudaDevAttrMaxTexture1DMipmappedWidth},
    {cudaDevAttrMaxTexture1DLinearWidth, Field::before_13},
    {cudaDevAttrMaxTexture2DWidth, Field::plain, 2},
    absent(2),  // mipmaps
    {cudaDevAttrMaxTexture2DLinearWidth, Field::plain, 3},
    {cudaDevAttrMaxTexture2DGatherWidth, Field::plain, 2},
    {cudaDevAttrMaxTexture3DWidth, Field::plain, 3},
    {cudaDevAttrMaxTexture3DWidthAlt, Field::plain, 3},
    {cudaDevAttrMaxTextureCubemapWidth},
    {cudaDevAttrMaxTexture1DLayeredWidth, Field::plain, 2},
    {cudaDevAttrMaxTexture2DLayeredWidth, Field::plain, 3},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, Field::plain, 2},
    {cudaDevAttrMaxSurface1DWidth, Field::plain, 14},
    {cudaDevAttrSurfaceAlignment, Field::wide},
    {cudaDevAttrConcurrentKernels},
    {cudaDevAttrEccEnabled},
    {cudaDevAttrPciBusId},
    {cudaDevAttrPciDeviceId},
    {cudaDevAttrPciDomainId},
    {cudaDevAttrTccDriver},
    {cudaDevAttrAsyncEngineCount},
    {cudaDevAttrUnifiedAddressing},
    {cudaDevAttrMemoryClockRate, Field::before_13},
    {cudaDevAttrGlobalMemoryBusWidth},
    {cudaDevAttrL2CacheSize},
    {cudaDevAttrMaxPersistingL2CacheSize},
    {cudaDevAttrMaxThreadsPerMultiProcessor},
    {cudaDevAttrStreamPrioritiesSupported},
    {cudaDevAttrGlobalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, Field::wide},
    {cudaDevAttrMaxRegistersPerMultiprocessor},
    {cudaDevAttrManagedMemory},
    absent(3),  // boards with several GPUs, and atomics to the host
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, Field::before_13},
    {cudaDevAttrPageableMemoryAccess},
    {cudaDevAttrConcurrentManagedAccess},
    {cudaDevAttrComputePreemptionSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem},
    {cudaDevAttrCooperativeLaunch},
    {0, Field::before_13},  // cooperative launches over several GPUs
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, Field::wide},
    absent(2),  // direct access to host page tables and to managed memory
    {cudaDevAttrMaxBlocksPerMultiprocessor},
    {cudaDevAttrMaxAccessPolicyWindowSize},
    {cudaDevAttrReservedSharedMemoryPerBlock, Field::wide},
    {cudaDevAttrHostRegisterSupported},
    absent(3),  // sparse arrays, read-only registration, semaphores
    {cudaDevAttrMemoryPoolsSupported},
    absent(6),  // RDMA, and handles shared between processes
    {cudaDevAttrClusterLaunch},
    absent(64),  // later features, and reserved
});

// Limits that are the same on every GPU since Pascal, and the features that the stand-in has.
int fixed_attribute(int attribute) {
  switch (attribute) {
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
      return 1024;
    case cudaDevAttrMaxBlockDimZ:
      return 64;
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxPitch:
      return kLargest;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return 65535;
    case cudaDevAttrTotalConstantMemory:
    case cudaDevAttrMaxTexture2DHeight:
    case cudaDevAttrMaxSurface2DHeight:
      return 65536;
    case cudaDevAttrWarpSize:
    case cudaDevAttrTexturePitchAlignment:
      return 32;
    case cudaDevAttrTextureAlignment:
    case cudaDevAttrSurfaceAlignment:
      return 512;
    case cudaDevAttrMaxTexture1DWidth:
    case cudaDevAttrMaxTexture2DWidth:
    case cudaDevAttrMaxSurface2DWidth:
    case cudaDevAttrMaxTexture2DLinearWidth:
      return 131072;
    case cudaDevAttrMaxTexture2DGatherWidth:
    case cudaDevAttrMaxTexture2DGatherHeight:
    case cudaDevAttrMaxTextureCubemapWidth:
    case cudaDevAttrMaxTexture1DLayeredWidth:
    case cudaDevAttrMaxTexture2DLayeredWidth:
    case cudaDevAttrMaxTexture2DLayeredHeight:
    case cudaDevAttrMaxSurface1DWidth:
      return 32768;
    case cudaDevAttrMaxTexture3DWidth:
    case cudaDevAttrMaxTexture3DHeight:
    case cudaDevAttrMaxTexture3DDepth:
    case cudaDevAttrMaxSurface3DWidth:
    case cudaDevAttrMaxSurface3DHeight:
    case cudaDevAttrMaxSurface3DDepth:
      return 16384;
    case cudaDevAttrMaxTexture1DLayeredLayers:
    case cudaDevAttrMaxTexture2DLayeredLayers:
      return 2048;
    case cudaDevAttrMaxTexture1DLinearWidth:
      return 1 << 28;
    case cudaDevAttrMaxTexture2DLinearHeight:
      return 65000;
    case cudaDevAttrMaxTexture2DLinearPitch:
      return 2097120;
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrMemSyncDomainCount:
      return 1;
    default:
      return 0;
  }
}

}  // namespace

int device_attribute(int attribute, int gpu) {
  require_device(gpu);
  require(attribute > 0 && attribute <= kLastAttribute);
  const DeviceFacts& facts = device_facts();
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
      return facts.threads_per_block;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return std::min(facts.shared_per_block, 48 * 1024);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return facts.shared_per_block;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return facts.shared_per_sm;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return facts.reserved_shared_per_block;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return facts.registers_per_sm;
    case cudaDevAttrClockRate:
      return facts.clock_khz;
    case cudaDevAttrMultiProcessorCount:
      return facts.sms;
    case cudaDevAttrMemoryClockRate:
      return facts.memory_clock_khz;
    case cudaDevAttrGlobalMemoryBusWidth:
      return facts.memory_bus_bits;
    case cudaDevAttrL2CacheSize:
      return facts.l2_bytes;
    case cudaDevAttrMaxPersistingL2CacheSize:
      return facts.architecture >= 80 ? facts.l2_bytes / 4 * 3 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize:
      return facts.architecture >= 80 ? 128 << 20 : 0;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return facts.threads_per_sm;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return facts.blocks_per_sm;
    case cudaDevAttrAsyncEngineCount:
      return facts.copy_engines;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return facts.fp64_ratio;
    case cudaDevAttrComputeCapabilityMajor:
      return facts.architecture / 10;
    case cudaDevAttrComputeCapabilityMinor:
      return facts.architecture % 10;
    case cudaDevAttrClusterLaunch:
      return facts.blocks_per_cluster > 1 ? 1 : 0;
    case cudaDevAttrPciBusId:
      return gpu + 1;
    default:
      return fixed_attribute(attribute);
  }
}

void write_properties(void* properties, int gpu, int major) {
  require(properties != nullptr);
  require_device(gpu);
  note_query();
  auto* const out = static_cast<std::byte*>(properties);
  std::size_t offset = 0;
  const auto put = [&]<typename T>(const T& value) {
    offset = round_up(offset, alignof(T));
    std::memcpy(out + offset, &value, sizeof(T));
    offset += sizeof(T);
  };
  put(device_facts().name);
  put(std::array<char, 16>{'w', 'a', 'r', 'p', 's', 'i', 'm', static_cast<char>(gpu)});  // its UUID
  put(std::array<int, 3>{});                                                             // what only Windows has
  put(device_facts().memory_bytes);
  for (const Field& field : kFields) {
    if (field.kind == Field::before_13 && major >= 13) continue;
    for (unsigned index = 0; index < field.count; ++index) {
      const int value = field.attribute == 0 ? 0 : device_attribute(field.attribute + static_cast<int>(index), gpu);
      if (field.kind == Field::wide) {
        put(static_cast<std::size_t>(value));
      } else {
        put(value);
      }
    }
  }
}

}  // namespace warpsim::cudart
