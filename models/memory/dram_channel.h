// One DRAM channel: a data bus, and banks whose rows must be opened.
#pragma once

#include <array>
#include <vector>

#include "models/core/arithmetic.h"
#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/host_cache.h"
#include "models/core/port.h"

namespace warpsim {

class DramChannel {
 public:
  DramChannel(const Config& config, unsigned number);

  // What refresh adds to an unloaded access on average.
  [[nodiscard]] double mean_refresh_delay() const;

  // Each returns `now` plus the time spent queueing. The unloaded latency, which includes opening a row, is the
  // caller's. `address` counts this channel's bytes only.
  Cycle read(Address address, unsigned sectors, Cycle now, Counters& counters);
  Cycle write(Address address, unsigned sectors, Cycle now, Counters& counters);
  void prefetch_row(Address address) const { prefetch_soon(&rows_[place_of(address >> row_shift_)]); }
  void prefetch_state() const { prefetch(this, 3 * kHostLineBytes); }

 private:
  // The controller serves requests for a row together, so a row that is open or waiting to open takes more of them.
  struct OpenRow {
    std::uint64_t row = ~std::uint64_t{0};
    Cycle opens = 0, closes = 0;
  };

  [[nodiscard]] std::size_t place_of(std::uint64_t row) const { return scramble(row) % rows_.size(); }
  Cycle transfer(Address address, Ticks length, Cycle now, Counters& counters);
  void refresh(Cycle now);

  bool ideal_;
  unsigned row_shift_, write_batch_sectors_, burst_sectors_;
  Divisor bank_count_;
  Ticks sector_ticks_ = 0, turnaround_ticks_, row_cycle_ticks_, activate_ticks_;
  Cycle linger_, refresh_length_, refresh_interval_ = 0, next_refresh_ = kNever;
  unsigned buffered_sectors_ = 0;
  bool was_read_ = false;  // since the last batch of writes
  Port bus_, activations_;
  std::vector<Port> banks_;
  std::array<OpenRow, 128> rows_{};  // by a hash of the row
};

}  // namespace warpsim
