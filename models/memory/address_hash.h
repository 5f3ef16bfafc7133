// Spreads addresses over the DRAM channels, and with them over the L2 slices. Named by dram.address_hash.
#pragma once

#include <cstdint>

#include "models/core/config.h"
#include "models/core/policy.h"

namespace warpsim {

// One instance serves the whole GPU, from several host threads.
class AddressHash {
 public:
  static constexpr std::string_view kKind = "address hash";
  struct Setup {
    const Config& config;
    unsigned channels;
  };

  virtual ~AddressHash() = default;
  // `chunk` is the address divided by dram.interleave_bytes. Each aligned run of `channels` chunks should reach every
  // channel once, since a chunk's place within its channel is chunk / channels.
  [[nodiscard]] virtual unsigned channel_of(std::uint64_t chunk) const = 0;
};

}  // namespace warpsim
