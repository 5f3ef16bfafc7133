// Reads a recording from text.
#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/recording/text_form.h"
#include "traces/formats/recording/writer.h"

namespace warpsim::formats {
namespace {

class StreamParser {
 public:
  StreamParser(LineReader& lines, RecordingWriter& writer) : lines_(lines), writer_(writer) { advance(); }

  void parse() {
    for (std::size_t number = 0; RecordedLaunch & launch : writer_.catalogue().launches) {
      if (!cursor_->accept_word("launch"))
        cursor_->fail(fmt::format("expected run, await, block or `launch {}`", number));
      parse_number(number, number);
      ++number;
      end_line();
      parse_launch(launch);
    }
    if (!cursor_->accept_word("end")) cursor_->fail("expected run, await, block or end");
    while (const auto line = lines_.next_filled()) {
      if (!line->starts_with('#')) lines_.fail_at(*line, "nothing may follow the `end` line");
    }
  }

 private:
  void advance() {
    line_ = next_statement(lines_);
    cursor_.emplace(line_);
  }

  void end_line() {
    if (!cursor_->at_end()) cursor_->fail("expected the end of the line");
    advance();
  }

  std::uint64_t parse_number(std::uint64_t least = 0, std::uint64_t most = ~std::uint64_t{0}) {
    const std::size_t start = cursor_->position();
    const auto value = cursor_->number();
    if (!value || *value < least || *value > most) {
      cursor_->fail_at(start, least > most    ? "the catalogue above leaves no room for this"
                              : least == most ? fmt::format("expected {}", least)
                                              : fmt::format("expected a number from {} to {}", least, most));
    }
    return *value;
  }

  // One of `count` things, numbered from 0.
  std::uint64_t parse_index(std::uint64_t least, std::uint64_t count) {
    return count == 0 ? parse_number(1, 0) : parse_number(least, count - 1);
  }

  bool accept_key(std::string_view key) {
    if (!cursor_->accept_word(key)) return false;
    cursor_->expect("=");
    return true;
  }

  std::int32_t parse_stride() {
    constexpr std::uint64_t kMost = std::numeric_limits<std::int32_t>::max();
    return static_cast<std::int32_t>(cursor_->accept("-") ? 0 - parse_number(0, kMost + 1) : parse_number(0, kMost));
  }

  std::vector<std::uint64_t> parse_list() {
    std::vector<std::uint64_t> values;
    cursor_->expect("{");
    while (!cursor_->accept("}")) {
      if (!values.empty()) cursor_->expect(",");
      values.push_back(parse_number());
    }
    return values;
  }

  void parse_launch(RecordedLaunch& launch) {
    runs_ = &writer_.catalogue().codes[launch.code].listing.runs;
    LaunchWriter streams(writer_);
    std::vector<StreamEncoder> warps;
    std::uint64_t block = 0;
    while (cursor_->accept_word("block")) {
      const std::uint64_t next_block = parse_index(block, launch.shape.grid.count());
      if (next_block != block && !warps.empty()) {
        streams.finish_block(block, warps);
        warps.clear();
      }
      block = next_block;
      if (!cursor_->accept_word("warp")) cursor_->fail("expected `warp`");
      const auto warp = static_cast<unsigned>(parse_index(warps.size(), launch.shape.warps_per_block()));
      end_line();
      warps.resize(warp + 1, StreamEncoder(*runs_));
      while (parse_item(warps[warp])) streams.drain(block, warp, warps[warp]);
    }
    if (!warps.empty()) streams.finish_block(block, warps);
    streams.finish(launch);
  }

  bool parse_item(StreamEncoder& encoder) {
    const bool waits = cursor_->accept_word("await");
    if (waits) encoder.add(parse_wait());
    chunk_.clear();
    if (!parse_visit(chunk_, waits)) return false;
    encoder.add(chunk_);
    return true;
  }

  Wait parse_wait() {
    Wait wait;
    const std::vector<std::uint64_t> writes = parse_list();
    if (writes.size() != kWarpSize) cursor_->fail("expected 32 counts of writes");
    std::ranges::transform(writes, wait.writes.begin(), [](auto count) { return static_cast<std::uint32_t>(count); });
    if (accept_key("retry")) wait.retry.emplace();
    const std::uint64_t retry_visits = wait.retry ? parse_number(0, kMaxRetryVisits) : 0;
    end_line();
    while (wait.retry && wait.retry->visits.size() < retry_visits) parse_visit(*wait.retry, true);
    return wait;
  }

  bool parse_visit(ptx::WarpChunk& chunk, bool required) {
    if (!cursor_->accept_word("run")) {
      if (required) cursor_->fail("expected `run`");
      return false;
    }
    const auto run = static_cast<std::uint32_t>(parse_index(0, runs_->size()));
    const LaneMask mask = parse_mask(kAllLanes);
    end_line();
    chunk.visits.push_back({run, mask, static_cast<std::uint32_t>(chunk.records.size())});
    for (std::uint32_t i = 0; mask != 0 && i < (*runs_)[run].records; ++i) {
      chunk.records.push_back(parse_record(mask, chunk.lists));
      end_line();
    }
    return true;
  }

  LaneMask parse_mask(LaneMask usual) {
    return accept_key("mask") ? static_cast<LaneMask>(parse_number(0, kAllLanes)) : usual;
  }

  Record parse_record(LaneMask visit_mask, std::vector<Address>& lists) {
    const std::size_t start = cursor_->position();
    const auto* space = std::ranges::find(kSpaceNames, lower_case(cursor_->word()));
    if (space == kSpaceNames.end())
      cursor_->fail_at(start, "expected the run's next record, such as: global 4 0x100 stride=4");
    Record record{.bytes = static_cast<std::uint8_t>(parse_number(0, 255)),
                  .space = static_cast<Space>(space - kSpaceNames.begin())};
    record.shape = cursor_->accept_word("value")  ? Shape::plain
                   : cursor_->accept_word("runs") ? Shape::runs
                   : cursor_->peek() == '{'       ? Shape::listed
                                                  : Shape::strided;
    if (record.uses_list()) {
      const std::vector<Address> entries = parse_list();
      record.mask = parse_mask(visit_mask);
      add_list(record, entries, lists);
    } else {
      record.base = parse_number();
      if (accept_key("stride")) record.stride = parse_stride();
      if (accept_key("row_stride")) record.row_stride = parse_stride();
      if (accept_key("row_bits")) record.row_bits = static_cast<std::uint8_t>(parse_number(0, 5));
      record.mask = parse_mask(visit_mask);
    }
    if (const std::string_view flaw = flaw_of(record); !flaw.empty()) cursor_->fail_at(start, flaw);
    return record;
  }

  void add_list(Record& record, const std::vector<Address>& entries, std::vector<Address>& lists) {
    record.base = lists.size();
    if (record.shape == Shape::runs) {
      if (entries.size() % 2 != 0) cursor_->fail("each run is an address and a length");
      record.stride = static_cast<std::int32_t>(entries.size() / 2);
      lists.insert(lists.end(), entries.begin(), entries.end());
      return;
    }
    if (entries.size() != count_bits(record.mask)) cursor_->fail("expected one address for each active lane");
    lists.resize(lists.size() + kWarpSize);
    auto entry = entries.begin();
    for_each_bit(record.mask, [&](unsigned lane) { lists[record.base + lane] = *entry++; });
  }

  LineReader& lines_;
  RecordingWriter& writer_;
  SourceText line_;
  std::optional<Cursor> cursor_;
  const std::vector<Run>* runs_ = nullptr;
  ptx::WarpChunk chunk_;
};

}  // namespace

std::shared_ptr<const Recording> read_text_recording(LineReader& lines, File scratch) {
  RecordingWriter writer(std::move(scratch));
  writer.catalogue() = parse_catalogue(lines);
  StreamParser(lines, writer).parse();
  return std::move(writer).finish();
}

}  // namespace warpsim::formats
