// An SM's sectored, virtually indexed, write-through data cache.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/memory/crossbar_port.h"
#include "models/memory/prefetcher.h"

namespace warpsim {

class L1Cache {
 public:
  struct Outcome {
    Cycle ready;    // when the data arrives: 0 if it is here, kUnanswered + n if request n brings it
    unsigned hits;  // sectors that needed no new request
  };

  // `config` must outlive the cache.
  L1Cache(const Config& config, CrossbarPort& port);

  // Gives shared memory its share of the storage, and empties the cache.
  void reset(std::uint32_t carveout);
  void invalidate();

  // Nothing if the load must wait for room in the miss queue.
  std::optional<Outcome> load(const LineAccess& access, Cycle now, Launch& launch, Counters& counters);
  // Keeps the whole sectors of a store, which the caller also sends to L2.
  void store(const LineAccess& access, bool local, Counters& counters);
  void drop(Address line);

  [[nodiscard]] bool prefetches() const { return prefetcher_ != nullptr; }
  void prefetch_after(const Prefetcher::Load& load, Cycle now, Launch& launch, Counters& counters);

 private:
  [[nodiscard]] unsigned set_of(Address line) const { return tags_->set_of(line >> line_shift_); }

  const Config& config_;
  CrossbarPort& port_;
  unsigned line_shift_, ways_;
  std::uint32_t size_;
  bool ideal_, shares_storage_;
  std::optional<TagArray> tags_;
  std::unique_ptr<Prefetcher> prefetcher_;
  std::vector<Address> guesses_;
};

}  // namespace warpsim
