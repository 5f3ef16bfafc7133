// Hashes that say whether two runs had the same input, config and program. They guard against accident, not forgery.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "models/core/config.h"

namespace warpsim {

class Fingerprint {
 public:
  Fingerprint& add(std::string_view bytes);
  Fingerprint& add(std::uint64_t number);
  // The contents alone, so a file that was moved or touched is the same input. Throws InputError.
  Fingerprint& add_file(const std::filesystem::path& path);
  [[nodiscard]] std::string text() const;  // 16 hexadecimal digits

 private:
  void mix(const void* bytes, std::size_t count);

  std::uint64_t state_ = 0;
};

std::string config_hash(const Config& config);

std::string_view version();
// Of the library's code, so it changes when a model is edited and rebuilt.
std::string library_hash();

}  // namespace warpsim
