// Runs a few lines of PTX on given operands, with no CUDA toolkit.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "traces/exec/device_memory.h"

namespace warpsim::test {

using Words = std::vector<std::uint64_t>;

// Thread i finds its element of each operand in a, b and c, at every width: %ha has 16 bits, %ra 32 and %la 64. The
// snippet writes one of %hd, %rd and %ld, which is returned. %p and %q are free predicates, %r0 to %r31 free registers,
// %lane is the thread's index, and `tile` is 16 KiB of shared memory.
Words run_snippet(std::string_view snippet, const Words& a, Words b = {}, Words c = {},
                  std::shared_ptr<exec::DeviceMemory> memory = std::make_shared<exec::DeviceMemory>());

inline std::uint64_t value_of(std::string_view snippet, std::uint64_t a, std::uint64_t b = 0, std::uint64_t c = 0) {
  return run_snippet(snippet, {a}, {b}, {c}).front();
}

inline std::uint64_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
inline std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }
inline float as_float(std::uint64_t word) { return std::bit_cast<float>(static_cast<std::uint32_t>(word)); }

// Any bits, small integers and the edges of every width, mixed.
Words random_words(std::size_t count, unsigned seed);

}  // namespace warpsim::test
