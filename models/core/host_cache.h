// Hints to the host's caches. The models of a GPU outgrow them, so state is asked for in bulk before it is needed.
#pragma once

#include <cstddef>

namespace warpsim {

inline constexpr std::size_t kHostLineBytes = 64;

inline void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

inline void prefetch(const void* first, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kHostLineBytes) {
    prefetch(static_cast<const std::byte*>(first) + offset);
  }
}

}  // namespace warpsim
