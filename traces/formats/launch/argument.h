// A kernel argument of a launch file, in the bytes that its parameter expects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "traces/formats/launch/buffer.h"
#include "traces/ptx/module.h"

namespace warpsim::formats {

struct Argument {
  // Eight bytes at `at` that get the address of a buffer, plus `offset`.
  struct Pointer {
    std::size_t at = 0;
    std::size_t buffer = 0;
    std::uint64_t offset = 0;
  };

  std::vector<std::byte> bytes;
  std::vector<Pointer> pointers;

  // `addresses` has one for each buffer.
  void write(std::span<const Address> addresses, std::span<std::byte> to) const;
};

// Throws InputError if the value does not suit the parameter.
Argument parse_argument(const TomlNode& node, const ptx::Variable& parameter, std::span<const Buffer> buffers);

}  // namespace warpsim::formats
