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
    // When the data arrives: 0 if it is here, kUnanswered + n if request n brings it, and kNever if the load must
    // wait for room in the miss queue.
    Cycle ready;
    unsigned asked;  // the sectors that needed a new request
  };

  // `config` must outlive the cache.
  L1Cache(const Config& config, CrossbarPort& port);

  // Gives shared memory its share of the storage, and empties the cache.
  void reset(std::uint32_t carveout);
  void invalidate();

  // Whether it is a real cache of 32 ways with no prefetcher. If so, `usual` may be true below.
  [[nodiscard]] bool is_usual() const { return usual_; }

  [[gnu::always_inline]] Outcome load(const LineAccess& access, Cycle now, Launch& launch, Counters& counters,
                                      bool usual = false) {
    if (!usual && ideal_) return {0, 0};
    const TagArray::Set set = look_for(access.line, usual);
    CacheLine* line = set.find();
    const auto missing = static_cast<SectorMask>(access.sectors & ~(line != nullptr ? line->valid : 0U));
    if (missing == 0) return {(line->filling & access.sectors) != 0 ? Cycle{line->ready} : 0, 0};
    if (port_.room_at(RequestKind::read) > now) return {kNever, 0};
    const Cycle ready = port_.next_reply();
    if (line == nullptr) {
      line = &set.insert(counters, missing, ready);
    } else {
      line->fill(missing, now, ready);
    }
    port_.read(access.line, missing, now, launch, counters, line);
    return {ready, missing};
  }
  // Keeps the whole sectors of a store, which the caller also sends to L2.
  [[gnu::always_inline]] void store(const LineAccess& access, bool local, Counters& counters, bool usual = false) {
    // A stack is private to its thread, so the bytes beside those written do not matter.
    const unsigned kept = local ? access.sectors : access.sectors & ~access.partial;
    if (kept == 0) return;
    const TagArray::Set set = look_for(access.line, usual);
    if (CacheLine* line = set.find()) return line->set_valid(line->valid | kept);
    set.insert(counters, static_cast<SectorMask>(kept));
  }
  void drop(Address line) { look_for(line, false).erase(); }
  [[gnu::always_inline]] void prefetch_line(Address line, bool usual) { look_for(line, usual).prefetch_line(); }
  void prefetch_sets() { tags_->prefetch_sets(); }

  [[nodiscard]] bool prefetches() const { return prefetcher_ != nullptr; }
  void prefetch_after(const Prefetcher::Load& load, Cycle now, Launch& launch, Counters& counters);

 private:
  static constexpr unsigned kUsualWays = 32;

  [[gnu::always_inline]] TagArray::Set look_for(Address line, bool usual) {
    const TagArray::Shape shape = tags_->shape();
    return tags_->look_for(line, tags_->set_of(line >> line_shift_),
                           usual ? TagArray::Shape::of(kUsualWays, shape.has_policy) : shape);
  }

  const Config& config_;
  CrossbarPort& port_;
  unsigned line_shift_, ways_;
  std::uint32_t size_;
  bool ideal_, shares_storage_, usual_;
  std::optional<TagArray> tags_;
  std::unique_ptr<Prefetcher> prefetcher_;
  std::vector<Address> guesses_;
};

}  // namespace warpsim
