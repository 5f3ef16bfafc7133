// Decides whether a launch's cas and exch loops take locks. A replay may then hand each lock to whichever warp asks
// first, as a run would, and need not keep the recorded order.
#pragma once

#include <unordered_map>
#include <vector>

#include "traces/formats/recording/write_counts.h"

namespace warpsim::formats {

// The end of such a loop, in one lane.
struct Turn {
  Address address = 0;
  std::uint32_t writes = 0;  // that the address had had
  bool may_be_lock = true;   // as far as this loop shows: one lane polled, and its first try after those writes won
};

class LockFinder {
 public:
  void add(const Turn& turn);
  // Whether some loop waited, and at each address where one did, the turns came one after each write.
  [[nodiscard]] bool found(const WriteCounts& counts) const;

 private:
  struct Turns {
    std::uint64_t count = 0, writes = 0;  // the latter is summed over the turns
    std::uint32_t most_writes = 0;
    bool may_be_lock = true;
  };

  std::unordered_map<Address, Turns> addresses_;
  bool overflowed_ = false;
};

}  // namespace warpsim::formats
