// The entries of one TLB: fully associative, with LRU replacement.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim {

class TlbEntries {
 public:
  struct Entry {
    Address page;
    std::uint64_t used : 63;
    bool pending : 1;  // its translation has been asked for, and has not come yet
  };

  TlbEntries(unsigned count, std::uint64_t page_bytes) : count_(count), page_shift_(lowest_bit(page_bytes)) {}

  [[nodiscard]] unsigned capacity() const { return count_; }
  [[nodiscard]] Address page_of(Address address) const { return address >> page_shift_; }
  // Null if the page is absent. `find` counts as a use, and `peek` does not.
  Entry* peek(Address page) {
    std::uint16_t& guess = guesses_[page % guesses_.size()];
    if (guess < entries_.size() && entries_[guess].page == page) return &entries_[guess];
    const auto found = std::ranges::find(entries_, page, &Entry::page);
    if (found == entries_.end()) return nullptr;
    guess = static_cast<std::uint16_t>(found - entries_.begin());
    return &*found;
  }
  Entry* find(Address page) {
    Entry* const entry = peek(page);
    if (entry != nullptr) entry->used = ++uses_ & kUseMask;
    return entry;
  }
  void insert(Address page, bool pending) {
    const auto last_use = [](const Entry& entry) { return std::uint64_t{entry.used}; };
    Entry& place =
        entries_.size() < count_ ? entries_.emplace_back() : *std::ranges::min_element(entries_, {}, last_use);
    place = {page, ++uses_ & kUseMask, pending};
  }

 private:
  static constexpr std::uint64_t kUseMask = ~std::uint64_t{0} >> 1;

  unsigned count_, page_shift_;
  std::uint64_t uses_ = 0;
  std::vector<Entry> entries_;
  std::array<std::uint16_t, 64> guesses_{};  // by page number: saves most searches
};

}  // namespace warpsim
