// What the driver API adds to memory: ranges of addresses into which a program maps pages as it likes.
#pragma once

#include <map>
#include <memory>

#include "sim/cuda/call.h"
#include "sim/session/client.h"
#include "traces/exec/device_memory.h"

namespace warpsim::cudart {

class AddressRanges {
 public:
  AddressRanges(Client& client, std::shared_ptr<exec::DeviceMemory> memory, int shared_file)
      : client_(client), memory_(std::move(memory)), shared_file_(shared_file) {}

  Answer serve(const Call<MapPages>& call);
  Answer serve(const Call<FindRange>& call);

 private:
  void map_run(std::span<const PageMapping> run);

  Client& client_;
  std::shared_ptr<exec::DeviceMemory> memory_;
  int shared_file_;
  std::map<Address, std::shared_ptr<void>> runs_;  // of neighbouring mappings, which kernels see as one allocation
};

}  // namespace warpsim::cudart
