// Lets SMs of one GPC that read the same data at about the same time share one access to a slice, and its reply.
#pragma once

#include <vector>

#include "models/core/arithmetic.h"
#include "models/core/config.h"
#include "models/core/host/host_cache.h"
#include "models/memory/request.h"

namespace warpsim {

class MulticastTable {
 public:
  explicit MulticastTable(const Config& config);

  // Whether a read that reached the slice at `arrived` can join an earlier one. If not, later ones may join it.
  bool joins(const LineAccess& access, unsigned gpc, std::uint16_t sm, Cycle arrived, Cycle now) {
    if (reads_.empty()) return false;
    const std::uint64_t what = name_of(access, gpc);
    RecentRead& recent = reads_[index_of(what)];
    if (recent.what == what && recent.sm != sm && recent.readers < most_readers_ &&
        arrived <= recent.served + cycles_) {
      ++recent.readers;
      recent.sm = sm;
      return true;
    }
    recent = {what, now & ((Cycle{1} << 40) - 1), 1, sm};
    return false;
  }

  void warm_host_cache(const LineAccess& access, unsigned gpc) const {
    if (!reads_.empty()) warpsim::warm_host_cache(&reads_[index_of(name_of(access, gpc))]);
  }

 private:
  static constexpr std::size_t kEntries = 128;

  static std::uint64_t name_of(const LineAccess& access, unsigned gpc) {
    return access.line << 11 | gpc << 8 | access.sectors;
  }
  static std::size_t index_of(std::uint64_t what) { return (what * 0x9e3779b97f4a7c15 >> 32) % kEntries; }
  struct RecentRead {
    std::uint64_t what = 0;
    std::uint64_t served : 40 = 0;
    std::uint64_t readers : 8 = 0;
    std::uint64_t sm : 16 = 0;  // the latest reader, which cannot share with itself
  };

  unsigned most_readers_;
  Cycle cycles_;
  std::vector<RecentRead> reads_;  // by a hash of `what`; none without multicast
};

}  // namespace warpsim
