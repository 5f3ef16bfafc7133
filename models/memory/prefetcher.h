// Guesses lines that an SM's L1 will need. Named by l1.prefetcher.
#pragma once

#include <cstdint>
#include <vector>

#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/policy.h"
#include "traces/stream/basics.h"

namespace warpsim {

// Each SM has an instance of its own.
class Prefetcher {
 public:
  static constexpr std::string_view kKind = "prefetcher";
  struct Setup {
    const Config& config;
    unsigned line_bytes;
  };
  // One line of a warp's load.
  struct Load {
    Address line;
    std::uint32_t pc;
    unsigned warp;  // its slot in the SM
    bool hit;
  };

  virtual ~Prefetcher() = default;
  // Appends the addresses of lines to fetch. Those already present, or with no room in the miss queue, are dropped.
  virtual void on_load(const Load& load, std::vector<Address>& lines, Counters& counters) = 0;
};

}  // namespace warpsim
