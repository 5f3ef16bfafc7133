// Reads a text file of any size line by line, decompressing it on the way if it is xz.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "traces/base/cursor.h"

namespace warpsim::formats {

class LineReader {
 public:
  // Throws InputError if the file cannot be read.
  explicit LineReader(const std::filesystem::path& path);
  LineReader(std::string name, std::string text);
  // `read` fills a buffer of the given size, and returns how many bytes it gave: 0 only at the end.
  LineReader(std::string name, std::function<std::size_t(char*, std::size_t)> read);

  // Without its line end; it holds until the next call. Nothing at the end of the file.
  std::optional<std::string_view> next();
  // The next line that is not blank, without the blanks around it.
  std::optional<std::string_view> next_filled();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] SourceText last_line() const { return {name_, std::string(line_), number_}; }
  // Throw InputError with the file and the line; the second also shows a caret under `part` of the last line.
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail_at(std::string_view part, std::string_view message) const;

 private:
  bool refill();
  void decode_if_needed();

  std::string name_;
  std::function<std::size_t(char*, std::size_t)> read_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::string_view line_;
  std::uint64_t number_ = 0;
};

}  // namespace warpsim::formats
