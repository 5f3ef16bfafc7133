// Reads a capture from start to end, with one record in memory at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "traces/base/file.h"
#include "traces/formats/capture/records.h"

namespace warpsim::wcap {

bool is_capture(std::string_view head);

// Every method throws InputError if the file is damaged.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  // Never a Page. Nothing at the end of the file, or where a record was cut short.
  std::optional<Record> next();
  // Fills `to` from pages that came earlier. Zeros are written only if `to` may hold something else.
  void read_pages(const Pages& pages, std::span<std::byte> to, bool is_zeroed) const;

  [[nodiscard]] const formats::File& file() const { return file_; }
  [[nodiscard]] std::uint64_t page_count() const { return page_offsets_.size(); }
  [[noreturn]] void damaged(std::string_view why) const;

 private:
  [[nodiscard]] std::optional<FrameHeader> header_at(std::uint64_t offset) const;
  [[nodiscard]] Record record_at(std::uint64_t offset, const FrameHeader& header) const;

  formats::File file_;
  std::uint64_t size_, offset_ = kFirstLine.size();
  std::vector<std::uint64_t> page_offsets_;
};

}  // namespace warpsim::wcap
