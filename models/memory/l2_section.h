// The L2 slices, in every partition, that hold one share of the addresses, and the DRAM channels behind them.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "models/memory/address_map.h"
#include "models/memory/dram_channel.h"
#include "models/memory/tag_array.h"

namespace warpsim {

// Every resource on a request's path is reserved as of the cycle at which the SM sent it, which keeps each queue in
// order. The request is delayed by the longest of its waits.
class alignas(64) L2Section {
 public:
  // Where a request goes.
  struct Target {
    Location location;
    std::uint32_t set;
    std::uint32_t partition;  // the SM's
  };

  L2Section(const Config& config, const AddressMap& map, unsigned number);

  // Returns when the reply reaches the SM. Calls must come in order of Request::sent.
  Cycle serve(const Request& request, const Target& target, Counters& counters);
  // Puts a whole line in its home slice without taking any time.
  void preload(Address line, const Location& location, Counters& counters);
  void clear();
  // When the slice will have taken all the requests served so far.
  [[nodiscard]] Cycle free_at(const Location& location, unsigned partition) {
    return slice_of(location, partition).port.free_at();
  }
  [[nodiscard]] unsigned set_of(Address in_slice) const {
    const TagArray& tags = slices_.front().tags;
    const std::uint64_t number = in_slice >> line_shift_;
    return even_sets_ ? tags.set_of(number)
                      : static_cast<unsigned>(std::uint64_t{scramble(number)} * tags.sets() >> 32);
  }
  // These bring what `serve` will read into the host's cache, the second once the first has arrived.
  void prefetch_sets(const Target& target) {
    for (unsigned partition = 0; partition < partitions_; ++partition)
      slice_of(target.location, partition).tags.prefetch_set(target.set);
  }
  void prefetch_lines(const Target& target, const Request& request);

 private:
  struct Slice {
    TagArray tags;
    Port port, link, atomics;
    std::deque<Address> partial_lines;  // oldest first
  };
  // The part of a request that lies in one L2 line.
  struct Piece {
    Address line;
    const Location& location;
    unsigned set;
    unsigned sectors;
    Cycle now;
    Counters& counters;
  };

  Slice& slice_of(const Location& location, unsigned partition) {
    return slices_[partition * map_.slices_per_side() + location.slice];
  }
  Cycle serve_in_pieces(const Request& request, const Piece& whole, unsigned partition);
  Cycle serve_piece(const Request& request, const Piece& piece, unsigned partial, unsigned partition);
  Cycle read(const Piece& piece, const Request& request, unsigned partition);
  [[nodiscard]] unsigned to_fetch(unsigned missing, unsigned valid) const;
  Cycle read_home(const Piece& piece, unsigned sectors, Cycle ready);
  Cycle fetch(CacheLine& line, const Piece& piece, unsigned sectors, Cycle ready);
  Cycle write(const Piece& piece, unsigned partial, unsigned partial_bytes, unsigned partition);
  Cycle update(const Piece& piece, const LineAccess& access, unsigned partition);
  Cycle reach_home(const Piece& piece, unsigned partial, unsigned partition);
  Cycle write_to_copy(const Piece& piece, unsigned partial, unsigned partition);
  Cycle use_port(Slice& slice, const Piece& piece, Ticks length) const;
  Cycle cross_link(const Piece& piece, unsigned partition, unsigned sectors);
  CacheLine& line_for(Slice& slice, const Piece& piece, Cycle& room);
  CacheLine& add_line(Slice& slice, const Piece& piece, Cycle& room);
  Cycle write_back(CacheLine& line, Cycle now, Counters& counters);
  Cycle note_partial(Slice& slice, const Piece& piece);

  const AddressMap& map_;
  bool ideal_, even_sets_, same_lines_;
  unsigned partitions_, line_shift_, request_sectors_;
  std::size_t partial_line_limit_;
  Cycle hit_latency_, sector_latency_, link_latency_, dram_increment_, write_buffer_;
  Ticks request_ticks_, read_sector_ticks_, write_ticks_, write_sector_ticks_, partial_ticks_, link_sector_ticks_;
  Ticks atomic_ticks_, float_repeat_ticks_;
  std::array<SectorMask, 256> fetched_with_{};  // by the sectors that a miss asks for
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
};

}  // namespace warpsim
