#include "traces/formats/recording/recording.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::formats {
namespace {

constexpr std::size_t kCachedPageBytes = 32 << 20;

Extent read_extent(ByteReader& bytes, const Extent& previous) {
  const auto next = [&] { return static_cast<std::uint32_t>(bytes.signed_varint()); };
  Extent extent{.page = previous.page + next()};
  extent.offset = next() + (extent.page == previous.page ? previous.offset + previous.bytes : 0);
  extent.bytes = static_cast<std::uint32_t>(bytes.varint());
  return extent;
}

Catalogue read_catalogue(const SectionReader& sections) {
  LineReader lines(sections.file().name() + " (catalogue)",
                   sections.read(sections.count() - 1, SectionKind::catalogue));
  return parse_catalogue(lines);
}

}  // namespace

Recording::Recording(File file) : sections_(std::move(file)), catalogue_(read_catalogue(sections_)) {}

std::shared_ptr<const std::string> Recording::page(std::uint32_t number) const {
  std::unique_lock lock(mutex_);
  if (const auto found = pages_.find(number); found != pages_.end()) return found->second;
  lock.unlock();
  auto page = std::make_shared<const std::string>(sections_.read(number, SectionKind::page));
  lock.lock();
  if (pages_.emplace(number, page).second) {
    page_order_.push_back(number);
    page_bytes_ += page->size();
  }
  for (; page_bytes_ > kCachedPageBytes; page_order_.pop_front()) {
    page_bytes_ -= pages_.extract(page_order_.front()).mapped()->size();
  }
  return page;
}

void Recording::read(const Extent& extent, std::string& bytes) const {
  const auto content = page(extent.page);
  if (std::uint64_t{extent.offset} + extent.bytes > content->size()) throw Malformed("a stream runs past its page");
  bytes.assign(*content, extent.offset, extent.bytes);
}

BlockReader::BlockReader(const Recording& recording, const std::vector<Run>& runs, const Extent* entry, unsigned warps)
    : recording_(recording) {
  warps_.reserve(warps);
  for (unsigned warp = 0; warp < warps; ++warp) warps_.push_back({{runs, [this, warp] { return next_piece(warp); }}});
  if (entry == nullptr) return;
  recording.read(*entry, entry_);
  ByteReader bytes(entry_);
  const std::uint64_t recorded = bytes.varint();
  if (recorded > warps) throw Malformed("a block has more warps than its launch");
  for (Warp& warp : std::span(warps_).first(recorded)) {
    warp.pieces = bytes.varint();
    warp.extents = bytes;
    for (std::uint64_t piece = 0; piece < warp.pieces; ++piece) read_extent(bytes, {});
    warp.tail = bytes.bytes(bytes.varint());
  }
}

std::string_view BlockReader::next_piece(unsigned index) {
  Warp& warp = warps_[index];
  if (warp.pieces == 0) return std::exchange(warp.tail, {});
  --warp.pieces;
  warp.last = read_extent(warp.extents, warp.last);
  recording_.read(warp.last, warp.piece);
  return warp.piece;
}

LaunchReader::LaunchReader(std::shared_ptr<const Recording> recording, std::size_t launch_number)
    : recording_(std::move(recording)), number_(launch_number) {
  reading(0, [&] {
    const std::string index = recording_->sections().read(launch().index, SectionKind::index);
    BlockEntry entry;
    for (ByteReader bytes(index); !bytes.empty(); blocks_.push_back(entry)) {
      const std::uint64_t step = bytes.varint();
      if ((step == 0 && !blocks_.empty()) || step >= launch().shape.grid.count() - entry.block) {
        throw Malformed("the index lists a block twice, or one outside the grid");
      }
      entry = {entry.block + step, read_extent(bytes, entry.extent)};
    }
  });
}

const Extent* LaunchReader::find(std::uint64_t block) const {
  if (block < blocks_.size() && blocks_[block].block == block) return &blocks_[block].extent;
  const auto found = std::ranges::lower_bound(blocks_, block, {}, &BlockEntry::block);
  return found != blocks_.end() && found->block == block ? &found->extent : nullptr;
}

std::unique_ptr<BlockReader> LaunchReader::open_block(std::uint64_t block) const {
  return reading(block, [&] {
    return std::make_unique<BlockReader>(*recording_, code().listing.runs, find(block),
                                         launch().shape.warps_per_block());
  });
}

void LaunchReader::fail(std::uint64_t block, const Malformed& error) const {
  const Extent* entry = find(block);
  const SectionReader& sections = recording_->sections();
  sections.fail(sections.offset_of(entry != nullptr ? entry->page : launch().index),
                fmt::format("the trace is damaged in launch {}, block {}: {}", number_, block, error.what()));
}

}  // namespace warpsim::formats
