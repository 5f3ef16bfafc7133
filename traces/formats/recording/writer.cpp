#include "traces/formats/recording/writer.h"

#include <algorithm>

namespace warpsim::formats {
namespace {

// Large enough for zstd to see many warps at once, and small enough to decompress for the sake of one.
constexpr std::size_t kPageBytes = 32 << 10;

void put_extent(std::string& out, const Extent& extent, const Extent& previous) {
  put_signed(out, std::int64_t{extent.page} - previous.page);
  put_signed(out, std::int64_t{extent.offset} - (extent.page == previous.page ? previous.offset + previous.bytes : 0));
  put_varint(out, extent.bytes);
}

void write_block(ListedLaunch& launch, std::uint64_t block, LaunchWriter& writer) {
  const auto visits = launch.start_block({.index = block});
  std::vector<StreamEncoder> warps(launch.shape().warps_per_block(), StreamEncoder(launch.listing().runs));
  ptx::WarpChunk chunk;
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    for (; visits->pull(warp, std::nullopt, chunk) == ptx::Supply::more; chunk.clear()) {
      warps[warp].add(chunk);
      writer.drain(block, warp, warps[warp]);
    }
  }
  writer.finish_block(block, warps);
}

}  // namespace

std::uint32_t RecordingWriter::add_code(Code code) {
  const auto [entry, added] = code_numbers_.try_emplace(code_text(code), catalogue_.codes.size());
  if (added) catalogue_.codes.push_back(std::move(code));
  return entry->second;
}

std::size_t RecordingWriter::add_launch(RecordedLaunch launch, std::uint32_t stream) {
  catalogue_.calls.emplace_back(LaunchCall{stream, catalogue_.launches.size()});
  catalogue_.launches.push_back(std::move(launch));
  return catalogue_.launches.size() - 1;
}

Extent RecordingWriter::store(std::string_view bytes) {
  if (page_.size() >= kPageBytes) close_page();
  const Extent extent{sections_.next_number(), static_cast<std::uint32_t>(page_.size()),
                      static_cast<std::uint32_t>(bytes.size())};
  page_ += bytes;
  return extent;
}

void RecordingWriter::close_page() {
  if (!page_.empty()) sections_.write(SectionKind::page, page_);
  page_.clear();
}

std::shared_ptr<const Recording> RecordingWriter::finish() && {
  close_page();
  sections_.write(SectionKind::catalogue, catalogue_text(catalogue_, true));
  catalogue_ = {};
  code_numbers_.clear();
  return std::make_shared<const Recording>(std::move(sections_).release());
}

void LaunchWriter::add_piece(std::uint64_t block, unsigned warp, std::string_view piece) {
  pieces_[{block, warp}].push_back(writer_.store(piece));
}

void LaunchWriter::drain(std::uint64_t block, unsigned warp, StreamEncoder& encoder) {
  if (encoder.full()) add_piece(block, warp, encoder.take());
}

void LaunchWriter::finish_block(std::uint64_t block, std::span<StreamEncoder> warps) {
  std::string entry;
  put_varint(entry, warps.size());
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    const auto stored = pieces_.extract({block, warp});
    const std::span<const Extent> pieces = stored ? stored.mapped() : std::span<const Extent>();
    put_varint(entry, pieces.size());
    for (Extent previous; const Extent& piece : pieces) put_extent(entry, piece, std::exchange(previous, piece));
    const std::string tail = warps[warp].take();
    put_varint(entry, tail.size());
    entry += tail;
    instructions_ += warps[warp].instructions();
  }
  blocks_.push_back({block, writer_.store(entry)});
}

void LaunchWriter::renumber_blocks(const std::function<std::uint64_t(std::uint64_t)>& number_of) {
  for (BlockEntry& entry : blocks_) entry.block = number_of(entry.block);
}

void LaunchWriter::finish(RecordedLaunch& launch) {
  std::ranges::sort(blocks_, {}, &BlockEntry::block);
  std::string index;
  for (BlockEntry previous; const BlockEntry& entry : blocks_) {
    put_varint(index, entry.block - previous.block);
    put_extent(index, entry.extent, previous.extent);
    previous = entry;
  }
  writer_.close_page();
  launch.index = writer_.sections_.next_number();
  launch.instructions = instructions_;
  writer_.sections_.write(SectionKind::index, index);
}

std::shared_ptr<const Recording> record_listed(const Trace& trace, File file) {
  const std::string origin = "the hand-written trace " + std::filesystem::path(file.name()).filename().string();
  RecordingWriter writer(std::move(file));
  writer.catalogue().origin = origin;
  for (const HostCall& call : trace.calls) {
    const auto* launch_call = std::get_if<LaunchCall>(&call);
    if (launch_call == nullptr) {
      writer.catalogue().calls.push_back(call);
      continue;
    }
    const auto source = trace.launches[launch_call->launch].listed();
    RecordedLaunch launch{source->shape(), writer.add_code({.listing = source->listing()})};
    LaunchWriter streams(writer);
    for (std::uint64_t block = 0; block < launch.shape.grid.count(); ++block) write_block(*source, block, streams);
    streams.finish(launch);
    writer.add_launch(std::move(launch), launch_call->stream);
  }
  return std::move(writer).finish();
}

}  // namespace warpsim::formats
