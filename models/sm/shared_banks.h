// Bank conflicts in shared memory.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/config.h"
#include "traces/stream/record.h"

namespace warpsim {

enum class BankUse : std::uint8_t {
  load,    // lanes that name one word share a wavefront, and neighbours that pair up share the return bus
  store,   // the same, without the pairing
  atomic,  // every lane of a bank takes its turn
};

struct BankCost {
  unsigned wavefronts = 0;
  unsigned conflicts = 0;  // wavefronts beyond one for each group of lanes that is served together
};

class SharedBanks {
 public:
  explicit SharedBanks(const Config& config);

  BankCost cost(const Record& record, const Address* lists, BankUse use) {
    // One word each, in a row or all the same: most accesses, and free of conflicts.
    if (record.shape == Shape::strided && record.row_bits == 5 && record.bytes == kWordBytes &&
        (record.stride == kWordBytes ? banks_ >= kWarpSize : record.stride == 0 && use != BankUse::atomic)) {
      return {1, 0};
    }
    return record.shape == Shape::strided ? remembered(record, use) : count(record, lists, use);
  }

 private:
  static constexpr int kWordBytes = 4;

  struct Pattern {
    Record record;
    BankUse use = BankUse::load;
    BankCost cost;
  };

  BankCost remembered(Record record, BankUse use);
  [[nodiscard]] BankCost count(const Record& record, const Address* lists, BankUse use) const;

  unsigned banks_;
  std::array<Pattern, 32> patterns_{};  // by a hash of the record
};

}  // namespace warpsim
