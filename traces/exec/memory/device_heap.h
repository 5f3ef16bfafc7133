// The heap behind malloc and free in kernels.
#pragma once

#include <cstdint>
#include <map>

#include "traces/stream/basics.h"

namespace warpsim::exec {

// First fit. Its books are on the host, where a kernel's stray write cannot reach them.
class DeviceHeap {
 public:
  DeviceHeap(Address base, std::uint64_t bytes);

  Address allocate(std::uint64_t bytes);  // 0 if nothing fits
  bool free(Address address);             // false if `allocate` did not give it

 private:
  std::map<Address, std::uint64_t> free_, used_;  // sizes by address
};

}  // namespace warpsim::exec
