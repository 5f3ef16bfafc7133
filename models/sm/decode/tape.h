// A warp's next steps in the form that its SM reads: small entries of several types, one after another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <vector>

#include "models/sm/decode/planned_op.h"

namespace warpsim {

// Starts a step. The lanes of its visits follow, and then what each op needs that is not in its plan.
struct StepEntry {
  const PlannedOp* ops = nullptr;  // null at the tape's end
  std::uint16_t visits = 0;
  std::uint8_t heeded = 0;  // the ops' flags that matter
  bool last = false;        // at the tape's end: the warp exits
};

struct VisitEntry {
  LaneMask mask;
  std::uint32_t lanes;
};

inline constexpr std::size_t kTapeAlignment = 8;

template <typename Entry>
constexpr std::size_t bytes_on_tape(std::size_t count = 1) {
  return round_up(sizeof(Entry) * count, kTapeAlignment);
}

class Tape {
 public:
  void clear() { size_ = 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }

  template <typename Entry>
  void write(const Entry& entry) {
    new (extend(bytes_on_tape<Entry>())) Entry(entry);
  }
  template <typename Entry>
  void write_all(std::span<const Entry> entries) {
    std::byte* place = extend(bytes_on_tape<Entry>(entries.size()));
    for (const Entry& entry : entries) place = reinterpret_cast<std::byte*>(new (place) Entry(entry) + 1);
  }
  // An entry that was written at this size. The reference holds until the next write.
  template <typename Entry>
  Entry& at(std::size_t size) {
    return *std::launder(reinterpret_cast<Entry*>(&bytes_[size]));
  }

 private:
  std::byte* extend(std::size_t bytes) {
    const std::size_t before = size_;
    size_ += bytes;
    if (size_ > bytes_.size()) [[unlikely]]
      grow();
    return bytes_.data() + before;
  }
  [[gnu::noinline]] void grow() {
    constexpr std::size_t kGranule = 256;
    std::vector<std::byte> larger(round_up(size_ + size_ / 2, kGranule));
    std::ranges::copy(bytes_, larger.begin());
    bytes_.swap(larger);
  }

  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
};

class TapeReader {
 public:
  explicit TapeReader(const std::byte* position = nullptr) : position_(position) {}

  [[nodiscard]] const std::byte* position() const { return position_; }
  template <typename Entry>
  [[nodiscard]] const Entry& peek() const {
    return *reinterpret_cast<const Entry*>(position_);
  }
  template <typename Entry>
  const Entry& read() {
    return *read_all<Entry>(1).data();
  }
  template <typename Entry>
  std::span<const Entry> read_all(std::size_t count) {
    const std::span entries(reinterpret_cast<const Entry*>(position_), count);
    position_ += bytes_on_tape<Entry>(count);
    return entries;
  }
  // The entry that was read last.
  template <typename Entry>
  [[nodiscard]] const Entry& previous() const {
    return *reinterpret_cast<const Entry*>(position_ - bytes_on_tape<Entry>());
  }

 private:
  const std::byte* position_;
};

}  // namespace warpsim
