// The capture's own calls of the driver.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

#include "traces/formats/capture/records.h"

namespace warpsim::capturing {

using Address = std::uint64_t;

// Why the capture has to stop here.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws Refusal, which says what could not be done.
void require(CUresult result, const char* action);

std::string read_device(Address address, std::uint64_t bytes);
wcap::Stream describe(CUstream stream);
// Work that goes into a graph is not executed.
bool is_building_graph(CUstream stream);
wcap::Origin describe_origin();

// "" if it is not set.
std::string setting(const char* variable);

}  // namespace warpsim::capturing
