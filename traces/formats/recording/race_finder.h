// Notices when one block of a launch writes a word of global memory that another reads or writes with plain accesses.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "traces/formats/recording/roles.h"

namespace warpsim::formats {

// Some of the 32 words of one 128-byte line.
struct Touch {
  Address line = 0;
  std::uint32_t block = 0;
  std::uint32_t words = 0;
  bool writes = false;
};

void add_touches(const Role& role, std::span<const Record> records, const Address* lists, std::uint64_t block,
                 std::vector<Touch>& touches);

// It remembers only the last block on each line, so blocks that take turns on one line may be reported too.
class RaceFinder {
 public:
  void add(const Touch& touch);
  [[nodiscard]] bool found() const { return found_; }

 private:
  struct Line {
    std::uint32_t block = 0;
    std::uint32_t read = 0, written = 0;                // by that block
    std::uint32_t others_read = 0, others_written = 0;  // before it
  };
  static constexpr std::size_t kLinesPerPage = 512;
  using Page = std::array<Line, kLinesPerPage>;

  std::unordered_map<Address, Page> pages_;
  bool found_ = false;
};

}  // namespace warpsim::formats
