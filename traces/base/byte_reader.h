// Bounds-checked reads from a binary file that may be damaged.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "traces/base/error.h"

namespace warpsim {

class ByteReader {
 public:
  // `name` starts the message of the InputError that any read out of bounds throws.
  ByteReader(std::string_view bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }

  [[nodiscard]] std::string_view slice(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size() || count > size() - offset) damaged("a size or offset points past its end");
    return bytes_.substr(offset, count);
  }

  template <typename T>
  [[nodiscard]] T at(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }

  // Up to the next NUL, or the end.
  [[nodiscard]] std::string_view text_at(std::uint64_t offset) const {
    const std::string_view rest = slice(offset, size() - offset);
    return rest.substr(0, rest.find('\0'));
  }

  [[nodiscard]] ByteReader part(std::uint64_t offset, std::uint64_t count) const {
    return {slice(offset, count), name_};
  }

  [[noreturn]] void damaged(std::string_view why) const {
    throw InputError(name_ + " is damaged: " + std::string(why) + "; build it again");
  }

 private:
  std::string_view bytes_;
  std::string name_;
};

}  // namespace warpsim
