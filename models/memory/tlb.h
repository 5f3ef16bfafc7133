// Address translation: a small TLB in each SM, and one that they share.
#pragma once

#include <cstdint>
#include <vector>

#include "models/core/config.h"
#include "models/core/host_cache.h"
#include "models/memory/request.h"

namespace warpsim {

// Fully associative, with LRU replacement.
class TlbEntries {
 public:
  struct Entry {
    Address page = ~Address{0};
    std::uint64_t used = 0;
    Cycle ready = 0;
  };

  TlbEntries(unsigned count, std::uint64_t page_bytes);
  // The page's entry, which replaces the oldest one if `hit` comes back false.
  Entry& find_or_replace(Address address, bool& hit) {
    const Address page = address >> page_shift_;
    std::uint16_t& guess = guesses_[page % guesses_.size()];
    hit = entries_[guess].page == page;
    if (!hit) guess = search(page, hit);
    entries_[guess].used = ++uses_;
    return entries_[guess];
  }
  // The first, which are the ones in use unless they run out.
  void prefetch_entries() const { prefetch(entries_.data(), 2 * kHostLineBytes); }

 private:
  std::uint16_t search(Address page, bool& hit);

  unsigned page_shift_;
  std::uint64_t uses_ = 0;
  std::vector<Entry> entries_;
  std::array<std::uint16_t, 64> guesses_{};  // by page number: saves most searches
};

class SmTlb {
 public:
  explicit SmTlb(const Config& config);
  Translation translate(Address address, Cycle now) {
    if (ideal_) return Translation::hit;
    bool hit = false;
    TlbEntries::Entry& entry = entries_.find_or_replace(address, hit);
    if (hit) return now < entry.ready ? Translation::recent : Translation::hit;
    entry.ready = now + longest_walk_;
    return Translation::miss;
  }
  void prefetch_entries() const { entries_.prefetch_entries(); }

 private:
  TlbEntries entries_;
  Cycle longest_walk_;
  bool ideal_;
};

class SharedTlb {
 public:
  explicit SharedTlb(const Config& config);
  // The cycles that translation adds to a request which its SM could not translate at once.
  Cycle delay(const Request& request, Counters& counters);

 private:
  TlbEntries entries_;
  Cycle hit_cycles_, walk_cycles_;
};

}  // namespace warpsim
