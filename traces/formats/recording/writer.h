// Writes a binary trace as its streams arrive, in any order. One thread at a time may use it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "traces/formats/recording/recording.h"

namespace warpsim::formats {

class RecordingWriter {
 public:
  explicit RecordingWriter(File file) : sections_(std::move(file)) {}

  Catalogue& catalogue() { return catalogue_; }
  // Returns its number. Equal codes are kept once.
  std::uint32_t add_code(Code code);
  // Adds the launch and its call, and returns its number.
  std::size_t add_launch(RecordedLaunch launch, std::uint32_t stream);

  // Writes the catalogue, and opens the file for reading.
  std::shared_ptr<const Recording> finish() &&;

 private:
  friend class LaunchWriter;

  Extent store(std::string_view bytes);
  void close_page();

  SectionWriter sections_;
  Catalogue catalogue_;
  std::map<std::string, std::uint32_t> code_numbers_;
  std::string page_;
};

// The streams of one launch.
class LaunchWriter {
 public:
  explicit LaunchWriter(RecordingWriter& writer) : writer_(writer) {}

  void add_piece(std::uint64_t block, unsigned warp, std::string_view piece);
  // Takes a piece from the encoder, if it has one.
  void drain(std::uint64_t block, unsigned warp, StreamEncoder& encoder);
  // Takes what each warp's encoder still holds. A warp with no encoder has no instructions.
  void finish_block(std::uint64_t block, std::span<StreamEncoder> warps);
  // Gives the finished blocks other numbers, which must all differ.
  void renumber_blocks(const std::function<std::uint64_t(std::uint64_t)>& number_of);
  // Writes the index, and notes it and the count of instructions in `launch`.
  void finish(RecordedLaunch& launch);

 private:
  RecordingWriter& writer_;
  std::map<std::pair<std::uint64_t, unsigned>, std::vector<Extent>> pieces_;  // by unfinished block and warp
  std::vector<BlockEntry> blocks_;
  std::uint64_t instructions_ = 0;
};

// Expands a hand-written trace.
std::shared_ptr<const Recording> record_listed(const Trace& trace, File file);

}  // namespace warpsim::formats
