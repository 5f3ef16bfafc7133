// A buffer or module variable of a launch file: how it starts, and what becomes of it after the last launch.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "traces/formats/launch/contents.h"

namespace warpsim::formats {

inline constexpr std::uint64_t kLargestBuffer = std::uint64_t{1} << 40;

struct Buffer {
  std::string name;
  std::string place;  // "FILE:LINE"
  const ElementType* type = nullptr;
  std::uint64_t count = 0;
  std::string variable{};  // the module's symbol, if it is one of its variables

  std::optional<Contents> init{};
  bool copy = false;  // it arrives by a timed copy from the host

  std::optional<Contents> expect{};
  Number tolerance = 0, absolute_tolerance = 0;
  std::optional<std::uint32_t> expect_crc32{};
  std::filesystem::path save{};
  bool print = false;

  [[nodiscard]] std::uint64_t bytes() const { return count * type->bytes; }
  // How the final contents differ from the expected ones; "" if they do not.
  [[nodiscard]] std::string mismatch(Address address, std::span<const std::byte> actual) const;
  // "name = 1 2 3", with a line end.
  [[nodiscard]] std::string listing(std::span<const std::byte> actual) const;
};

// `variable_bytes` is the size of the module variable that the table describes, or 0 for a buffer.
// Throws InputError.
Buffer parse_buffer(const TomlNode& table, std::uint64_t variable_bytes = 0);

}  // namespace warpsim::formats
