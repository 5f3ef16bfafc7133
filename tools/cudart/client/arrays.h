// A CUDA array is pitched device memory that knows its format.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

struct Array {
  Address address = 0;
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // in elements, as the program gave it: a dimension that it lacks is 0
  std::size_t pitch = 0;
  unsigned flags = 0;

  [[nodiscard]] std::size_t element_bytes() const {
    return static_cast<std::size_t>(format.x + format.y + format.z + format.w) / 8;
  }
  [[nodiscard]] std::size_t rows() const { return extent.height == 0 ? 1 : extent.height; }
  // Refuses a part that does not lie within the array.
  [[nodiscard]] Region region(std::size_t byte, std::size_t row, std::size_t slice, const Extent& part) const;
};

const Array& array_at(cudaArray_const_t handle);

}  // namespace warpsim::cudart
