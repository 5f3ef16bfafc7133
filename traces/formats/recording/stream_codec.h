// One warp's visits as bytes. Each record is predicted from the last that its instruction gave, so a loop that walks
// an array becomes the same few bytes again and again, which zstd then removes.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "traces/formats/listing.h"
#include "traces/formats/recording/bytes.h"

namespace warpsim::formats {

using LaneCounts = std::array<std::uint32_t, kWarpSize>;

// Stands before a visit that starts by reading what other warps write.
struct Wait {
  LaneCounts writes{};  // for each lane, how many writes to its address it has to see
  // What the warp runs after that visit before it tries again. If the loop is not known, the warp is held instead.
  std::optional<ptx::WarpChunk> retry;
};
inline constexpr std::size_t kMaxRetryVisits = 32;

// Why no instruction could have given the record, or "".
std::string_view flaw_of(const Record& record);

// What the encoder and the decoder both remember.
class Predictor {
 public:
  struct Entry {
    Record record;  // of a list, `base` is the first address
    Address step = 0;
    bool used = false;
  };

  Entry& entry(std::uint32_t run, std::uint32_t record) { return entries_[(run * 7 + record) % entries_.size()]; }
  [[nodiscard]] Address expected_base(const Entry& entry) const {
    return entry.used ? entry.record.base + entry.step : last_base_;
  }
  void learn(Entry& entry, const Record& record) {
    entry = {record, entry.used ? record.base - entry.record.base : 0, true};
    last_base_ = record.base;
  }

  LaneMask mask = kAllLanes;  // of the last visit

 private:
  std::array<Entry, 32> entries_{};
  Address last_base_ = 0;
};

class StreamEncoder {
 public:
  // `runs` may grow while the encoder lives.
  explicit StreamEncoder(const std::vector<Run>& runs) : runs_(&runs) {}

  void add(const Visit& visit, const ptx::WarpChunk& chunk);
  void add(const ptx::WarpChunk& chunk);
  void add(const Wait& wait);

  // Whether it has a piece's worth of bytes.
  [[nodiscard]] bool full() const { return bytes_.size() >= kPieceBytes; }
  std::string take() { return std::exchange(bytes_, {}); }
  [[nodiscard]] std::uint64_t instructions() const { return instructions_; }

 private:
  static constexpr std::size_t kPieceBytes = 4096;

  void add_record(Record record, Predictor::Entry& entry, const Address* lists);

  const std::vector<Run>* runs_;
  Predictor predictor_;
  std::string bytes_;
  std::uint64_t instructions_ = 0;
};

// Its methods throw Malformed.
class StreamDecoder {
 public:
  enum class Item : std::uint8_t { visit, wait, end };

  // `next_piece` gives "" after the last piece. Each piece must hold until it is called again.
  StreamDecoder(const std::vector<Run>& runs, std::function<std::string_view()> next_piece)
      : runs_(&runs), next_piece_(std::move(next_piece)) {}

  Item peek();
  // Each of these needs a `peek` that found its kind of item.
  [[nodiscard]] std::uint32_t next_run() const { return static_cast<std::uint32_t>(tag_ / 2 - 1); }
  void read_visit(ptx::WarpChunk& chunk);
  Wait read_wait();

 private:
  Record read_record(Predictor::Entry& entry, std::vector<Address>& lists);

  const std::vector<Run>* runs_;
  std::function<std::string_view()> next_piece_;
  Predictor predictor_;
  ByteReader bytes_;
  std::uint64_t tag_ = 0;  // of the next item, once it has been read
};

}  // namespace warpsim::formats
