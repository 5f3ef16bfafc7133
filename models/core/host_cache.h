// Hints to the host's caches. The models of a GPU outgrow them, so state is asked for in bulk before it is needed.
#pragma once

#include <cstddef>
#include <vector>

namespace warpsim {

inline constexpr std::size_t kHostLineBytes = 64;

// The empty statement stops GCC from dropping a function that does nothing but prefetch.
inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
  asm volatile("");
}
// Into the innermost cache, for a use within the next few steps.
inline void prefetch_soon(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

inline void prefetch(const void* first, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kHostLineBytes) {
    prefetch(static_cast<const std::byte*>(first) + offset);
  }
}

// Calls `work` for each item, `second` a few items earlier and `first` earlier still, so that those two can prefetch.
template <typename Item, typename First, typename Second, typename Work>
void in_pipeline(const std::vector<Item>& items, const First& first, const Second& second, const Work& work) {
  constexpr std::size_t kDistance = 14;  // items that take about as long as a miss to the host's memory
  const Item* const end = items.data() + items.size();
  for (std::size_t index = 0; index < 2 * kDistance && index < items.size(); ++index) first(items[index]);
  for (std::size_t index = 0; index < kDistance && index < items.size(); ++index) second(items[index]);
  for (const Item* item = items.data(); item != end; ++item) {
    if (end - item > std::ptrdiff_t{2 * kDistance}) first(item[2 * kDistance]);
    if (end - item > std::ptrdiff_t{kDistance}) second(item[kDistance]);
    work(*item);
  }
}

}  // namespace warpsim
