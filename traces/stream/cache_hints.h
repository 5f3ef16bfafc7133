// What an instruction, or a whole launch, asks of the caches.
#pragma once

#include <cstdint>

#include "traces/stream/basics.h"

namespace warpsim {

// Which line of a full set should make room.
enum class Eviction : std::uint8_t {
  normal,
  first,
  last,
  released,  // normal, even if an earlier access said otherwise
};

enum class L1Hint : std::uint8_t {
  normal,
  bypass,     // .cg, .cv, volatile, device scope; a prefetch that goes only as far as L2
  streaming,  // .cs, .lu: evict first, in L2 too
  no_allocate,
  evict_first,
  evict_last,
};

// The detail of a load, store, prefetch or copy.
struct CacheHint {
  L1Hint l1 = L1Hint::normal;
  Eviction l2 = Eviction::normal;
  unsigned exempt_eighths = 0;  // of the lines, which `l2` does not apply to

  static constexpr CacheHint from_detail(unsigned detail) {
    return {static_cast<L1Hint>(detail & 7), static_cast<Eviction>(detail >> 3 & 3), detail >> 5};
  }
  [[nodiscard]] constexpr std::uint8_t detail() const {
    return static_cast<std::uint8_t>(static_cast<unsigned>(l1) | static_cast<unsigned>(l2) << 3 | exempt_eighths << 5);
  }
};

// CUDA's access policy window: how L2 treats a range of addresses during a launch.
struct AccessWindow {
  Address first = 0;
  std::uint64_t bytes = 0;
  std::uint32_t hit_percent = 100;  // of the lines get `hit`, and the rest get `miss`
  Eviction hit = Eviction::last, miss = Eviction::normal;
};

struct L2Persistence {
  AccessWindow window{};
  std::uint64_t set_aside_bytes = 0;  // of L2, for the lines that a window keeps
  bool resets = false;                // lines that earlier launches kept become normal
};

}  // namespace warpsim
