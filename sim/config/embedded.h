// A text file that the build copied into the library (cmake/embed.cmake).
#pragma once

#include <span>
#include <string_view>

namespace warpsim {

struct EmbeddedFile {
  std::string_view name;  // without folder or extension
  std::string_view text;

  // The first line, without its comment mark.
  [[nodiscard]] constexpr std::string_view title() const {
    const std::string_view line = text.substr(0, text.find('\n'));
    return line.substr(line.find(' ') + 1);
  }
};

}  // namespace warpsim
