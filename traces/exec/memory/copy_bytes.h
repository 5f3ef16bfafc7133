// Copies whose size is known only at run time, but is nearly always that of a lane's access.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace warpsim::exec {

static_assert(std::endian::native == std::endian::little, "device memory is read in the host's byte order");

inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else if (bytes == 16) {
    std::memcpy(to, from, 16);
  } else if (bytes == 1) {
    std::memcpy(to, from, 1);
  } else if (bytes == 2) {
    std::memcpy(to, from, 2);
  } else {
    std::memcpy(to, from, bytes);
  }
}

template <typename T>
T load_as(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// 1, 2, 4 or 8 bytes, extended with zeros.
inline std::uint64_t load_bytes(const void* from, std::size_t bytes) {
  if (bytes == 4) return load_as<std::uint32_t>(from);
  if (bytes == 8) return load_as<std::uint64_t>(from);
  return bytes == 2 ? load_as<std::uint16_t>(from) : load_as<std::uint8_t>(from);
}

// The low `bits` of a value, extended with their sign or with zeros.
constexpr std::uint64_t extend(std::uint64_t value, unsigned bits, bool is_signed) {
  const unsigned unused = 64 - bits;
  value <<= unused;
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value) >> unused) : value >> unused;
}

}  // namespace warpsim::exec
