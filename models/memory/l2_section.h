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
  struct PartialLine {
    Address line;
    unsigned set;
  };
  struct Slice {
    TagArray tags;
    Port port, link, atomics;
    std::deque<PartialLine> partial_lines;  // oldest first
    Address updated_line = 0;               // by the latest atomic
    unsigned updated_sectors = 0;
  };

 public:
  // Where a request goes.
  struct Target {
    Slice *near, *home;  // in the SM's partition, and in the channel's
    Address in_channel, in_slice;
    std::uint32_t set;
    std::uint16_t channel, slice;

    // When the near slice will have taken all the requests served so far.
    [[nodiscard]] Cycle free_at() const { return near->port.free_at(); }
  };
  struct Routed {
    Request* request;
    Target target;
    Cycle sent;
  };

  L2Section(const Config& config, const AddressMap& map, unsigned number);

  // For an SM of that partition.
  [[gnu::always_inline]] Target target_of(const Location& location, unsigned partition) {
    return {&slice_of(location.slice, partition),
            &slice_of(location.slice, location.home),
            location.in_channel,
            location.in_slice,
            set_of(location.in_slice),
            location.channel,
            location.slice};
  }
  // Gives each request its reply. They must come in the order in which they were sent.
  void serve(const std::vector<const Routed*>& requests, unsigned thread);
  // Puts a whole line in its home slice without taking any time.
  void preload(Address line, const Location& location, Counters& counters);
  void clear();
  // Into the host's cache: what all requests read.
  void prefetch_state() const;

 private:
  // What every request's way depends on. The usual values are given as constants, which makes code for those alone.
  struct Form {
    TagArray::Shape tags;
    bool ideal;

    bool operator==(const Form&) const = default;
  };
  static constexpr Form kUsualForm{TagArray::Shape::of(16), false};
  // The part of a request that lies in one L2 line.
  struct Piece {
    Address line;
    const Target& target;
    unsigned sectors;
    Cycle now;
    Counters& counters;
    Form form;

    [[nodiscard, gnu::always_inline]] TagArray::Set in(Slice& slice) const {
      return slice.tags.look_for(line, target.set, form.tags);
    }
    [[nodiscard]] Slice& near() const { return *target.near; }
    [[nodiscard]] Slice& home() const { return *target.home; }
    [[nodiscard]] bool is_far() const { return target.near != target.home; }
  };

  Slice& slice_of(unsigned slice, unsigned partition) { return slices_[partition * slices_per_side_ + slice]; }
  [[nodiscard]] unsigned set_of(Address in_slice) const {
    const std::uint64_t number = in_slice >> line_shift_;
    return even_sets_ ? deal(number, sets_).bin : static_cast<unsigned>(scramble(number) * sets_.value() >> 32);
  }
  template <bool kSameLines>
  void serve_all(const std::vector<const Routed*>& requests, unsigned thread, Form form);
  Cycle serve_in_pieces(const Request& request, const Target& whole, Counters& counters, Form form);
  Cycle serve_piece(const Request& request, const Piece& piece, unsigned partial);
  Cycle read(const Piece& piece, const Request& request);
  [[nodiscard]] unsigned to_fetch(unsigned missing, unsigned valid) const;
  Cycle read_home(const Piece& piece, unsigned sectors, Cycle ready);
  Cycle fetch(CacheLine& line, const Piece& piece, unsigned sectors, Cycle ready);
  Cycle write(const Piece& piece, unsigned partial, unsigned partial_bytes);
  Cycle update(const Piece& piece, const LineAccess& access);
  Cycle reach_home(const Piece& piece, unsigned partial);
  Cycle write_to_copy(const Piece& piece, unsigned partial);
  Cycle use_port(Slice& slice, const Piece& piece, Ticks length) const;
  Cycle cross_link(const Piece& piece, unsigned sectors) const;
  CacheLine& line_for(Slice& slice, const Piece& piece, Cycle& room);
  CacheLine& add_line(Slice& slice, const Piece& piece, Cycle& room);
  Cycle write_back(CacheLine line, Cycle now, Counters& counters);
  Cycle note_partial(Slice& slice, PartialLine line, Cycle now, Counters& counters);

  const AddressMap& map_;
  Form form_{};
  bool even_sets_, same_lines_;
  Divisor sets_;
  unsigned partitions_, slices_per_side_, line_shift_, request_sectors_;
  std::size_t partial_line_limit_;
  Cycle hit_latency_, sector_latency_, link_latency_, dram_increment_, write_buffer_;
  Ticks request_ticks_, read_sector_ticks_, write_ticks_, write_sector_ticks_, partial_ticks_, link_sector_ticks_;
  Ticks atomic_ticks_, float_repeat_ticks_;
  std::array<SectorMask, 256> fetched_with_{};  // by the sectors that a miss asks for
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
};

}  // namespace warpsim
