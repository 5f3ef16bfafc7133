// Merges the addresses of a warp's lanes into lines and sectors.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/memory/request.h"

namespace warpsim {

struct Footprint {
  unsigned sectors = 0;
  unsigned wavefronts = 0;  // passes through L1: the most that one data bank or one tag bank must do
};

class Coalescer {
 public:
  explicit Coalescer(unsigned line_bytes);

  // Each appends to `lines`. `base` is or-ed into global addresses.
  Footprint global(const Record& record, const Address* lists, Address base, std::vector<LineAccess>& lines);
  // The hardware interleaves the lanes' stacks word by word, from the warp's `stack` on.
  Footprint local(const Record& record, const Address* lists, Address stack, std::vector<LineAccess>& lines);
  Footprint range(Address first, std::uint64_t bytes, std::vector<LineAccess>& lines) const;

 private:
  struct Touched {
    Address line;
    std::uint64_t words;
    unsigned lanes, repeats;
  };

  struct Pattern {
    Record record;
    Footprint footprint;
    std::vector<LineAccess> lines;
  };

  Footprint by_lane(const Record& record, const Address* lists, Address base, std::vector<LineAccess>& lines);
  void touch_lanes(const Record& record, LaneMask mask, const Address* lists, Address base);
  [[nodiscard]] unsigned count_wavefronts() const;
  void touch(Address address, std::uint64_t words);
  Footprint flush(unsigned lane_bytes, std::vector<LineAccess>& lines);

  Address line_bytes_;
  std::array<Touched, std::size_t{4} * kWarpSize> touched_{};
  std::array<Pattern, 128> patterns_;  // by a hash of the record
  unsigned count_ = 0;
  std::array<std::uint8_t, 256> recent_{};  // by a hash of the line: where in touched_ it may be
  std::array<std::uint64_t, 4> seen_{};     // a bit for each entry of recent_ that this access has set
};

}  // namespace warpsim
