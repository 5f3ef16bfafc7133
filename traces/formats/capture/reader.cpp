#include "traces/formats/capture/reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "traces/base/error.h"
#include "traces/formats/capture/encoding.h"

namespace warpsim::wcap {
namespace {

template <std::size_t kKind = 0>
Record empty_record(std::size_t kind) {
  if constexpr (kKind + 1 < std::variant_size_v<Record>) {
    if (kind != kKind) return empty_record<kKind + 1>(kind);
  }
  return Record(std::in_place_index<kKind>);
}

}  // namespace

bool is_capture(std::string_view head) { return head.starts_with(kMagic); }

Reader::Reader(const std::filesystem::path& path) : file_(formats::File::open(path)), size_(file_.size()) {
  const std::string first_line = file_.read(0, kFirstLine.size());
  if (!is_capture(first_line)) throw InputError(fmt::format("{} is not a capture", file_.name()));
  if (first_line != kFirstLine)
    throw InputError(fmt::format("{} is a capture in a later format; read it with a later warpsim", file_.name()));
}

void Reader::damaged(std::string_view why) const {
  throw InputError(
      fmt::format("{} is damaged before byte {}: {}; copy or capture it again", file_.name(), offset_, why));
}

std::optional<FrameHeader> Reader::header_at(std::uint64_t offset) const {
  FrameHeader header;
  const std::string bytes = file_.read(offset, sizeof header);
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.check != header.expected_check() || header.kind >= std::variant_size_v<Record>)
    damaged("a record's header is wrong");
  return offset + sizeof header + header.bytes <= size_ ? std::optional(header) : std::nullopt;
}

Record Reader::record_at(std::uint64_t offset, const FrameHeader& header) const {
  const std::string frame = file_.read(offset + sizeof header, header.bytes);
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestRecord) damaged("a record has no size, or one of over 1 GiB");
  std::string bytes(size, '\0');
  const std::size_t result = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) damaged(ZSTD_getErrorName(result));
  Record record = empty_record(header.kind);
  try {
    formats::ByteReader in(bytes);
    std::visit([&](auto& fields) { decode(in, fields); }, record);
    if (!in.empty()) formats::malformed("a record is too long");
  } catch (const formats::Malformed& malformed) {
    damaged(malformed.what());
  }
  return record;
}

std::optional<Record> Reader::next() {
  while (const std::optional<FrameHeader> header = header_at(offset_)) {
    const std::uint64_t start = std::exchange(offset_, offset_ + sizeof(FrameHeader) + header->bytes);
    if (header->kind != Record(Page{}).index()) return record_at(start, *header);
    page_offsets_.push_back(start);
  }
  return std::nullopt;
}

void Reader::read_pages(const Pages& pages, std::span<std::byte> to, bool is_zeroed) const {
  if (pages.size() != (to.size() + kPageBytes - 1) / kPageBytes) damaged("some memory has the wrong number of pages");
  for (std::size_t index = 0; index < pages.size(); ++index) {
    const std::span part = to.subspan(index * kPageBytes, std::min(kPageBytes, to.size() - index * kPageBytes));
    if (pages[index] > page_offsets_.size()) damaged("a page is missing");
    if (pages[index] == 0) {
      if (!is_zeroed) std::ranges::fill(part, std::byte{0});
      continue;
    }
    const std::uint64_t offset = page_offsets_[pages[index] - 1];
    const Record record = record_at(offset, header_at(offset).value_or(FrameHeader{}));
    const Page* const page = std::get_if<Page>(&record);
    if (page == nullptr || page->bytes.size() != part.size()) damaged("a page has the wrong size");
    std::memcpy(part.data(), page->bytes.data(), part.size());
  }
}

}  // namespace warpsim::wcap
