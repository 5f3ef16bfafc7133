// An open binary trace. Text recordings and Accel-Sim traces are converted to one, so all replay in the same way.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "traces/formats/recording/catalogue.h"
#include "traces/formats/recording/sections.h"
#include "traces/formats/recording/stream_codec.h"

namespace warpsim::formats {

// Some bytes of a page.
struct Extent {
  std::uint32_t page = 0, offset = 0, bytes = 0;
};

struct BlockEntry {
  std::uint64_t block = 0;
  Extent extent;
};

// Threads, and whole simulations, may share one.
class Recording {
 public:
  // Throws InputError with the file, the position and the cause.
  explicit Recording(File file);

  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] const SectionReader& sections() const { return sections_; }
  // Copies into `bytes`. Throws Malformed.
  void read(const Extent& extent, std::string& bytes) const;

 private:
  [[nodiscard]] std::shared_ptr<const std::string> page(std::uint32_t number) const;

  SectionReader sections_;
  Catalogue catalogue_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::uint32_t, std::shared_ptr<const std::string>> pages_;
  mutable std::deque<std::uint32_t> page_order_;  // oldest first
  mutable std::size_t page_bytes_ = 0;
};

// The streams of one block.
class BlockReader {
 public:
  BlockReader(const Recording& recording, const std::vector<Run>& runs, const Extent* entry, unsigned warps);
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;

  StreamDecoder& operator[](unsigned warp) { return warps_[warp].decoder; }

 private:
  struct Warp {
    StreamDecoder decoder;
    ByteReader extents{};  // of the pieces still to come
    std::uint64_t pieces = 0;
    Extent last{};
    std::string_view tail{};
    std::string piece{};
  };

  std::string_view next_piece(unsigned index);

  const Recording& recording_;
  std::string entry_;
  std::vector<Warp> warps_;
};

// The streams of one launch.
class LaunchReader {
 public:
  LaunchReader(std::shared_ptr<const Recording> recording, std::size_t launch);

  [[nodiscard]] const RecordedLaunch& launch() const { return recording_->catalogue().launches[number_]; }
  [[nodiscard]] const Code& code() const { return recording_->catalogue().codes[launch().code]; }
  [[nodiscard]] const std::vector<BlockEntry>& blocks() const { return blocks_; }
  // A block that was not recorded has no instructions.
  [[nodiscard]] std::unique_ptr<BlockReader> open_block(std::uint64_t block) const;

  // Calls `read`, and turns Malformed into an InputError that names the block's place in the file.
  template <typename Read>
  auto reading(std::uint64_t block, Read&& read) const {
    try {
      return read();
    } catch (const Malformed& error) {
      fail(block, error);
    }
  }

 private:
  [[nodiscard]] const Extent* find(std::uint64_t block) const;
  [[noreturn]] void fail(std::uint64_t block, const Malformed& error) const;

  std::shared_ptr<const Recording> recording_;
  std::size_t number_;
  std::vector<BlockEntry> blocks_;  // in order
};

}  // namespace warpsim::formats
