// The one function of the driver that runtime programs need: it describes a tensor for Hopper's tensor copies.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <string>

#include "tools/cudart/client/connection.h"
#include "traces/exec/tensor_map.h"

namespace warpsim::cudart {
namespace {

constexpr int kDriverSuccess = 0, kDriverInvalidValue = 1;

// cuTensorMapEncodeTiled. Its enumerations are taken as numbers, since the descriptor's have the same values.
int encode_tiled(void* descriptor, unsigned element, unsigned rank, void* base, const std::uint64_t* sizes,
                 const std::uint64_t* strides, const std::uint32_t* box, const std::uint32_t* element_strides,
                 unsigned interleave, unsigned swizzle, unsigned /*l2_promotion*/, unsigned fill) {
  if (descriptor == nullptr || rank == 0 || rank > exec::kMaxTensorRank || sizes == nullptr || box == nullptr ||
      element_strides == nullptr || (rank > 1 && strides == nullptr)) {
    return kDriverInvalidValue;
  }
  const auto small = [](unsigned value) { return static_cast<std::uint8_t>(std::min(value, 255U)); };
  exec::TensorMap map{.element = static_cast<exec::TensorElement>(small(element)),
                      .swizzle = static_cast<exec::TensorSwizzle>(small(swizzle)),
                      .rank = small(rank),
                      .interleave = small(interleave),
                      .base = number_of(base),
                      .fill_with_nan = small(fill)};
  std::copy_n(sizes, rank, map.sizes.begin());
  std::copy_n(strides, rank - 1, map.strides.begin());
  std::copy_n(box, rank, map.box.begin());
  std::transform(element_strides, element_strides + rank, map.element_strides.begin(), small);
  if (const std::optional<std::string> problem = map.problem()) {
    api([&] { ask(Warn{}, bytes_of_text("cuTensorMapEncodeTiled refused a tensor: " + *problem)); });
    return kDriverInvalidValue;
  }
  std::memcpy(descriptor, &map, sizeof(map));
  return kDriverSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
  return api([&] {
    const bool found = std::string_view(&at(name)) == "cuTensorMapEncodeTiled";
    at(function) = found ? reinterpret_cast<void*>(encode_tiled) : nullptr;
    if (result != nullptr) *result = found ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    if (!found) unsupported(std::string("the driver API's ") + name);
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}
}

}  // namespace warpsim::cudart
