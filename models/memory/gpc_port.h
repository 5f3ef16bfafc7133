// The crossbar port that the SMs of one GPC share. It sends one reply to several SMs that read the same line.
#pragma once

#include <array>

#include "models/core/config.h"
#include "models/core/host_cache.h"
#include "models/core/port.h"
#include "models/memory/request.h"

namespace warpsim {

class GpcPort {
 public:
  explicit GpcPort(const Config& config);

  // Delays the request by its wait here. Calls must come in order of Request::sent.
  // A read can be joined while it waits at its slice, which has work queued for `slice_backlog` cycles.
  void pass(Request& request, Cycle slice_backlog, Counters& counters);
  void prefetch_for(const Request& request) const {
    if (fan_out_ > 1) prefetch_soon(&reads_[reads_data(request.kind) ? place_of(request) : 0]);
  }

 private:
  struct RecentRead {
    std::uint64_t what = 0;  // the line, above its sectors
    std::uint64_t leaves : 56 = 0;
    std::uint64_t readers : 8 = 0;
  };

  [[nodiscard]] std::size_t place_of(const Request& request) const {
    return scramble(request.access.line) % reads_.size();
  }

  Ticks out_flit_ticks_, in_flit_ticks_, copy_flit_ticks_;
  unsigned fan_out_;
  Cycle merge_cycles_;
  Port to_l2_, from_l2_;
  alignas(kHostLineBytes) std::array<RecentRead, 4096> reads_{};  // by a hash of the line
};

}  // namespace warpsim
