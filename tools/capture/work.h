// What the program asks the card to do, taken from the arguments of its calls.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tools/capture/driver.h"

namespace warpsim::capturing {

// It has a kernel, a transfer, or neither.
struct Work {
  CUfunction function = nullptr;
  wcap::Kernel kernel{};                     // without its module and ranges
  std::optional<wcap::Transfer> transfer{};  // without its data
  std::vector<wcap::Number> after{};         // in a graph
  CUgraphNode node = nullptr;
};

// The function may also be a CUkernel.
Work kernel_work(const CUDA_KERNEL_NODE_PARAMS& launch, std::span<const CUlaunchAttribute> attributes);
// The access policy window that a stream gives its launches.
CUlaunchAttribute window_of(CUstream stream);

wcap::Transfer copy_of(Address to, Address from, std::uint64_t bytes);
// Nothing for a copy to or from an array.
std::optional<wcap::Transfer> copy_of(const CUDA_MEMCPY2D& copy);
wcap::Transfer fill_of(const CUDA_MEMSET_NODE_PARAMS& fill);

}  // namespace warpsim::capturing
