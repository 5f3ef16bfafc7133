// What NVML and nvidia-smi know of the GPUs. It comes from the environment, so that asking starts no run.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "sim/cuda/protocol/meeting.h"

namespace warpsim::cudart {

inline constexpr const char* kDriverRelease = "580.0";  // the first with CUDA 13.0

struct Gpus {
  unsigned count = 0;  // 0 outside warpsim
  int architecture = 0;
  std::uint64_t memory_bytes = 0;
  unsigned sm_mhz = 0, memory_mhz = 0;
  std::string name;

  Gpus() {
    const char* const text = std::getenv(kGpusVariable);
    std::istringstream words(text == nullptr ? "" : text);
    std::getline(words >> count >> architecture >> memory_bytes >> sm_mhz >> memory_mhz >> std::ws, name);
  }
};

// These two agree with cudaDeviceProp.
inline std::string uuid_of(unsigned gpu) {
  return "GPU-77617270-7369-6d0" + std::to_string(gpu) + "-0000-000000000000";
}
inline std::string bus_id_of(unsigned gpu) { return "00000000:0" + std::to_string(gpu + 1) + ":00.0"; }

}  // namespace warpsim::cudart
