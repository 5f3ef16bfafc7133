#include "models/memory/dram_channel.h"

#include <utility>

#include "models/memory/parameters.h"
#include "models/memory/request.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kBanks{{.key = "dram.banks", .fallback = 32, .min = 1, .max = 1024, .doc = "Banks per channel."}};
const Param<std::uint32_t> kRowBytes{{.key = "dram.row_bytes", .fallback = 2048, .min = 256, .max = 1 << 20,
    .unit = Unit::bytes, .power_of_two = true, .doc = "Bytes in one row of a bank."}};
const Param<double> kRowCycle{{.key = "dram.row_cycle_ns", .fallback = 45, .min = 0, .max = 10000,
    .unit = Unit::nanoseconds, .doc = "Least time between opening two rows of one bank (tRC)."}};
const Param<double> kActivate{{.key = "dram.activate_ns", .fallback = 2.5, .min = 0, .max = 10000,
    .unit = Unit::nanoseconds, .doc = "Least mean time between opening two rows of one channel (tFAW / 4)."}};
const Param<double> kTurnaround{{.key = "dram.turnaround_ns", .fallback = 12, .min = 0, .max = 10000,
    .unit = Unit::nanoseconds, .doc = "Bus time lost in turning from reads to a batch of writes and back."}};
const Param<std::uint32_t> kWriteBatch{{.key = "dram.write_batch_bytes", .fallback = 4096, .min = 32, .max = 1 << 20,
    .unit = Unit::bytes, .doc = "Writes that a channel gathers before it turns the bus."}};
const Param<double> kRefresh{{.key = "dram.refresh_share", .fallback = 0.05, .min = 0, .max = 0.9,
    .doc = "Share of the time that a channel loses to refresh."}};
const Param<double> kRefreshLength{{.key = "dram.refresh_ns", .fallback = 0, .min = 0, .max = 10000,
    .unit = Unit::nanoseconds, .doc = "How long one refresh stops a channel (tRFC). 0 spreads the loss evenly."}};
const Param<std::uint32_t> kBurst{{.key = "dram.burst_bytes", .fallback = 32, .min = 32, .max = 256,
    .unit = Unit::bytes, .power_of_two = true, .doc = "The least that one access holds the bus for."}};
const Param<bool> kIdeal{{.key = "dram.ideal", .doc = "For limit studies: DRAM keeps its latency, and never queues."}};
// clang-format on

const Counter kReadBytes{{"dram.read_bytes", "bytes", "Bytes read from DRAM.", "dram__bytes_read.sum"}};
const Counter kWriteBytes{{"dram.write_bytes", "bytes", "Bytes written to DRAM.", "dram__bytes_write.sum"}};
const Counter kActivations{{"dram.activations", "rows", "DRAM rows opened."}};
const Counter kBusy{{"dram.busy", "1/1024 cycles", "Time that the channels' buses were busy or turning."}};

double cycles_in(const Config& config, double nanoseconds) { return nanoseconds * config[kSmClock] / 1000; }

}  // namespace

DramChannel::DramChannel(const Config& config, unsigned number)
    : ideal_(config[kIdeal]),
      row_shift_(lowest_bit(config[kRowBytes])),
      write_batch_sectors_(config[kWriteBatch] / kSectorBytes),
      burst_sectors_(config[kBurst] / kSectorBytes),
      bank_count_(config[kBanks]),
      turnaround_ticks_(to_ticks(cycles_in(config, config[kTurnaround]))),
      row_cycle_ticks_(to_ticks(cycles_in(config, config[kRowCycle]))),
      activate_ticks_(to_ticks(cycles_in(config, config[kActivate]))),
      linger_(row_cycle_ticks_ / kTicksPerCycle),
      refresh_length_(config[kRefresh] > 0 && !ideal_ ? to_cycles(cycles_in(config, config[kRefreshLength])) : 0),
      banks_(config[kBanks]) {
  const double bandwidth = config[kDramBandwidth] * (refresh_length_ == 0 ? 1 - config[kRefresh] : 1);
  sector_ticks_ = to_ticks(cycles_in(config, kSectorBytes * config[kDramChannels] / bandwidth));
  if (refresh_length_ == 0) return;
  refresh_interval_ = to_cycles(std::min(static_cast<double>(refresh_length_) / config[kRefresh], 1e15));
  next_refresh_ = scramble(number) % refresh_interval_;  // channels refresh at different times
}

double DramChannel::mean_refresh_delay() const {
  const auto length = static_cast<double>(refresh_length_);
  return refresh_length_ == 0 ? 0 : length * length / 2 / static_cast<double>(refresh_interval_);
}

Cycle DramChannel::read(Address address, unsigned sectors, Cycle now, Counters& counters) {
  counters[kReadBytes] += std::uint64_t{sectors} * kSectorBytes;
  was_read_ = true;
  return transfer(address, most(sectors, burst_sectors_) * sector_ticks_, now, counters);
}

Cycle DramChannel::write(Address address, unsigned sectors, Cycle now, Counters& counters) {
  counters[kWriteBytes] += std::uint64_t{sectors} * kSectorBytes;
  Ticks length = most(sectors, burst_sectors_) * sector_ticks_;
  buffered_sectors_ += sectors;
  if (buffered_sectors_ >= write_batch_sectors_) {
    buffered_sectors_ = 0;
    if (std::exchange(was_read_, false)) length += turnaround_ticks_;
  }
  return transfer(address, length, now, counters);
}

Cycle DramChannel::transfer(Address address, Ticks length, Cycle now, Counters& counters) {
  if (ideal_) return now;
  if (now >= next_refresh_) refresh(now);
  const std::uint64_t row = address >> row_shift_;
  OpenRow& open = rows_[place_of(row)];
  if (open.row != row || now > open.closes) {
    ++counters[kActivations];
    const Cycle bank_free = banks_[deal(row, bank_count_).bin].reserve(now, row_cycle_ticks_);
    open = {row, most(bank_free, activations_.reserve(now, activate_ticks_))};
  }
  counters[kBusy] += length;
  const Cycle start = most(open.opens, bus_.reserve(now, length));
  open.closes = start + linger_;
  // The unloaded latency covers a small access; a longer transfer ends later.
  return start + (length - std::min(length, 2 * sector_ticks_)) / kTicksPerCycle;
}

// Only the latest refresh matters to a channel that has been idle.
void DramChannel::refresh(Cycle now) {
  const Cycle latest = now - (now - next_refresh_) % refresh_interval_;
  bus_.reserve(latest, refresh_length_ * kTicksPerCycle);
  next_refresh_ = latest + refresh_interval_;
}

}  // namespace warpsim
