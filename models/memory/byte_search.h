// Searches the one-byte entries of a cache set, sixteen at a time.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace warpsim {

inline constexpr unsigned kByteGroup = 16;  // a set's bytes are padded to a multiple of this

// Bit i is set if bytes[i] == value, for i below `count`, a multiple of kByteGroup up to 64.
inline std::uint64_t find_bytes(const std::uint8_t* bytes, unsigned count, std::uint8_t value) {
  std::uint64_t found = 0;
#if defined(__SSE2__)
  const __m128i wanted = _mm_set1_epi8(static_cast<char>(value));
  for (unsigned first = 0; first < count; first += kByteGroup) {
    __m128i group;
    std::memcpy(&group, bytes + first, kByteGroup);
    found |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(group, wanted))) << first;
  }
#else
  for (unsigned index = 0; index < count; ++index) found |= std::uint64_t{bytes[index] == value} << index;
#endif
  return found;
}

}  // namespace warpsim
