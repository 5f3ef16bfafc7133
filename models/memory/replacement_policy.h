// Chooses which line of a full cache set makes room. Named by l1.replacement and l2.replacement.
#pragma once

#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/policy.h"
#include "traces/stream/basics.h"

namespace warpsim {

// Each cache has an instance of its own. Empty ways are filled first, without asking the policy.
class ReplacementPolicy {
 public:
  static constexpr std::string_view kKind = "replacement policy";
  struct Setup {
    const Config& config;
    unsigned sets, ways;
  };

  virtual ~ReplacementPolicy() = default;
  virtual void on_hit(unsigned set, unsigned way) = 0;
  virtual void on_fill(unsigned set, unsigned way, Address line) = 0;
  // `counters` are those of the launch that needs the room.
  virtual unsigned victim(unsigned set, Counters& counters) = 0;
};

}  // namespace warpsim
