// What reads, writes and atomics do to a slice. Each returns whether it was a hit.
#include "models/memory/l2/l2_slice.h"

namespace warpsim {
namespace {

// clang-format off
const Counter kReadSectors{{"l2.read_sectors", "sectors", "Sectors that L1 caches read from L2.",
    "lts__t_sectors_srcunit_tex_op_read.sum"}};
const Counter kReadHits{{"l2.read_hits", "sectors", "Read sectors that were present or on their way in the near partition.",
    "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"}};
const Counter kReadMisses{{"l2.read_misses", "sectors", "Read sectors that were asked of DRAM or of another partition."}};
const Counter kWriteSectors{{"l2.write_sectors", "sectors", "Sectors that stores wrote to L2.",
    "lts__t_sectors_srcunit_tex_op_write.sum"}};
const Counter kAtomicSectors{{"l2.atomic_sectors", "sectors", "Sectors that atomics and reductions updated."}};
const Counter kAtomicWait{{"l2.atomic_wait_cycles", "cycles", "Time from each atomic's reaching its home slice to the unit's taking it, summed."}};
const Counter kAtomicBusy{{"l2.atomic_busy", "1/1024 cycles", "Time that the slices' atomic units were busy."}};
const Counter kEvictions{{"l2.evictions", "lines", "Lines that made room for others in L2."}};
const Counter kPrefetchedSectors{{"l2.prefetched_sectors", "sectors", "Absent sectors that prefetches brought into L2."}};
const Counter kMulticastSectors{{"crossbar.multicast_sectors", "sectors", "Sectors that shared another SM's reply."}};
// clang-format on

// An instruction's own hint comes before the launch's window.
Eviction eviction_of(const Request& request) {
  const Address address = request.access.line & kAddressMask;
  if (request.hints.l2 != Eviction::normal)
    return scramble(address) % 8 < request.hints.exempt_eighths ? Eviction::normal : request.hints.l2;
  const L2Persistence& persistence = request.launch->shape.persistence;
  const AccessWindow& window = persistence.window;
  if (address - window.first >= window.bytes) return Eviction::normal;
  const Eviction asked = scramble(address) % 100 < window.hit_percent ? window.hit : window.miss;
  if (asked == Eviction::normal) return Eviction::released;
  return asked == Eviction::last && persistence.set_aside_bytes == 0 ? Eviction::normal : asked;
}

bool overlap(const LineAccess& one, const LineAccess& other) {
  return one.line == other.line && (one.sectors & other.sectors) != 0;
}

}  // namespace

// A line of L1 may be longer or shorter than one of L2.
template <typename Visit>
void L2Slice::for_each_piece(const Request& request, const Visit& visit) const {
  const LineAccess& access = request.access;
  const unsigned line_sectors = 1U << (line_shift_ - kSectorShift), whole_line = (1U << line_sectors) - 1;
  Address line = access.line >> line_shift_ << line_shift_;
  const auto skipped = static_cast<unsigned>((access.line - line) / kSectorBytes);
  unsigned partial = unsigned{access.partial} << skipped;
  for (unsigned sectors = unsigned{access.sectors} << skipped; sectors != 0; sectors >>= line_sectors) {
    if ((sectors & whole_line) != 0) {
      visit(Piece{place_of(line, request.channel), static_cast<SectorMask>(sectors & whole_line),
                  static_cast<SectorMask>(partial & whole_line)});
    }
    partial >>= line_sectors;
    line += Address{1} << line_shift_;
  }
}

bool L2Slice::read(Request& request, Cycle arrived) {
  Counters& counters = *counters_;
  const unsigned sectors = count_sectors(request.access.sectors);
  const bool for_l1 = reads_data(request.kind) && !request.from_l2;
  request.multicast =
      for_l1 && multicasts_.joins(request.access, all_wires_.gpc_of[request.sm], request.sm, arrived, now_);
  if (!request.multicast) use_port(request.reply_flits() * timings_.read_sector);

  unsigned missing = 0;
  request.unfinished = 1;
  if (!ideal_) {
    for_each_piece(request, [&](const Piece& piece) { fetch(request, piece, missing); });
  }
  if (request.multicast) {
    counters[kMulticastSectors] += sectors;
  } else if (for_l1) {
    counters[kReadSectors] += sectors;
    counters[kReadHits] += sectors - missing;
    counters[kReadMisses] += missing;
  } else if (request.kind == RequestKind::prefetch) {
    counters[kPrefetchedSectors] += missing;
  }
  finish_piece(request, now_);
  return missing == 0;
}

// Asks for the piece's absent sectors, whose number it adds to `missing`, and has the request wait until all are here.
// Returns the line, or null if it bypasses the cache.
CacheLine* L2Slice::fetch(Request& request, const Piece& piece, unsigned& missing) {
  const auto wait_for = [&](Request& miss) {
    ++request.unfinished;
    misses_.add_waiter(miss, &request);
  };
  CacheLine* line = tags_.find(piece.place, request, eviction_of(request));
  const unsigned valid = line != nullptr ? line->valid : 0, absent = piece.sectors & ~valid;
  if (absent == 0) {
    line->copied |= request.from_l2;
    if (line->awaits(piece.sectors, misses_)) wait_for(misses_[line->miss]);
    return line;
  }
  missing += count_sectors(absent);
  // A miss also brings the absent sectors beside those that it needs.
  Request& miss = ask_for(request, piece.place.line, absent | (fetched_with_[absent] & ~valid));
  wait_for(miss);
  if (line == nullptr) line = allocate(request, piece.place);
  if (line == nullptr) return nullptr;
  line->expect(miss, misses_);
  line->copied |= request.from_l2;
  return line;
}

[[gnu::noinline, gnu::flatten]] bool L2Slice::write(Request& request) {
  const LineAccess& access = request.access;
  if (request.slice == number_) (*counters_)[kWriteSectors] += count_sectors(access.sectors);
  if (!ideal_ && !is_home(request)) {
    use_port(timings_.request);
    for_each_piece(request, [&](const Piece& piece) { write_to_copy(request, piece); });
    send_over_link(request, request.request_flits(), home_wires(request).link_requests, timings_.link_there);
    return false;
  }
  const Ticks work = timings_.write + count_sectors(access.sectors) * timings_.write_sector +
                     count_sectors(access.partial) * timings_.partial_sector;
  use_port(most(work, overlap(std::exchange(last_write_, access), access) ? timings_.rewrite : 0));
  bool hit = true;
  if (!ideal_) for_each_piece(request, [&](const Piece& piece) { hit &= write_at_home(request, piece); });
  request.unfinished = 1;
  finish_piece(request, now_);
  return hit;
}

bool L2Slice::write_at_home(const Request& request, const Piece& piece) {
  CacheLine* const found = tags_.find(piece.place, request, eviction_of(request));
  CacheLine* const line = found != nullptr ? found : allocate(request, piece.place);
  if (line == nullptr) {
    write_back(request, piece.place.line, piece.sectors, piece.partial);
    return false;
  }
  end_copies(*line, request);
  const bool was_partial = line->partly_written() != 0;
  line->dirty |= piece.sectors;
  line->valid |= piece.sectors & static_cast<SectorMask>(~piece.partial);
  // Sectors that are written piece by piece become valid once enough bytes have come.
  if (const SectorMask incomplete = line->partly_written(); (incomplete & piece.partial) != 0) {
    const unsigned bytes =
        request.access.partial_bytes * count_sectors(piece.partial) / count_sectors(request.access.partial);
    const unsigned written = (was_partial ? line->written : 0U) + bytes;
    line->written = static_cast<std::uint8_t>(written);
    if (written >= count_sectors(incomplete) * kSectorBytes) line->valid |= incomplete;
    if (!was_partial) track_partial_line(request, piece.place);
  }
  return found != nullptr;
}

// A write keeps its own partition's copy up to date. If that is still on its way, the slice stops until it is there,
// or for as long as the link takes.
void L2Slice::write_to_copy(const Request& request, const Piece& piece) {
  const auto whole = static_cast<SectorMask>(piece.sectors & ~piece.partial);
  CacheLine* copy = whole != 0 ? tags_.find(piece.place, request, eviction_of(request)) : tags_.peek(piece.place);
  if (copy == nullptr && whole != 0) copy = allocate(request, piece.place);
  if (copy == nullptr) return;
  copy->valid |= whole;
  if (!copy->awaits(piece.sectors, misses_)) return;
  awaited_copy_ = piece.place.line;
  stalled_until_ = now_ + timings_.link_there + timings_.link_back;
}

// Atomics run at the line's home.
[[gnu::noinline]] bool L2Slice::update(Request& request, Cycle arrived) {
  const LineAccess& access = request.access;
  const unsigned sectors = count_sectors(access.sectors);
  if (!ideal_ && !is_home(request)) {
    use_port(timings_.request);
    for_each_piece(request, [&](const Piece& piece) { tags_.erase(piece.place); });
    send_over_link(request, request.request_flits(), home_wires(request).link_requests, timings_.link_there);
    return false;
  }

  use_port(timings_.write + sectors * timings_.write_sector);
  // A floating-point sum needs the result of the one before it, if they share a sector.
  const Ticks work = sectors * timings_.atomic_sector * (access.floating && access.wide ? 2 : 1) +
                     count_sectors(access.partial) * timings_.partial_sector;
  const Ticks length = most(work, access.floating && overlap(last_update_, access) ? timings_.float_repeat : 0);
  last_update_ = access;
  const Cycle start = atomic_unit_.reserve(now_, length);
  atomic_queue_.enter(start);
  stalled_until_ = atomic_queue_.room_at();
  (*counters_)[kAtomicSectors] += sectors;
  (*counters_)[kAtomicBusy] += length;
  (*counters_)[kAtomicWait] += start - arrived;

  unsigned missing = 0;
  request.unfinished = 1;
  if (!ideal_) {
    for_each_piece(request, [&](const Piece& piece) {
      CacheLine* const line = fetch(request, piece, missing);
      if (line == nullptr) return write_back(request, piece.place.line, piece.sectors, 0);
      end_copies(*line, request);
      line->dirty |= piece.sectors;
    });
  }
  finish_piece(request, start);
  return missing == 0;
}

// New data makes the copies stale, except one that the write has passed through.
void L2Slice::end_copies(CacheLine& line, const Request& writer) {
  if (line.copied) {
    for (const unsigned twin : twins_) {
      if (twin == number_ || twin == writer.slice) continue;
      all_wires_.slices[twin].invalidations.push(now_ + timings_.link_there, {line.address()}, partition_);
    }
  }
  line.copied = writer.slice != number_ && writer.kind == RequestKind::write;
}

// Null if the request bypasses the cache.
CacheLine* L2Slice::allocate(const Request& request, TagArray::Place place) {
  if (bypass_->bypasses(request, *counters_)) return nullptr;
  return &tags_.insert(place, request, *counters_, eviction_of(request), [&](const CacheLine& evicted) {
    ++(*counters_)[kEvictions];
    if (bypass_->hears_evictions()) bypass_->on_evict(evicted);
    if (evicted.dirty != 0) write_back(request, evicted.address(), evicted.dirty, evicted.partly_written());
  });
}

[[gnu::noinline]] void L2Slice::write_back(const Request& cause, Address line, SectorMask dirty, SectorMask partial) {
  const unsigned channel = map_.channel_of(line);
  // Error correction covers whole sectors, so a partly written one is read first.
  if (partial != 0) ask_dram(cause, RequestKind::read, line, partial, channel);
  ask_dram(cause, RequestKind::write, line, dirty, channel);
}

[[gnu::noinline]] void L2Slice::track_partial_line(const Request& cause, TagArray::Place place) {
  partial_lines_.push() = place;
  if (partial_lines_.size() <= partial_line_limit_) return;
  CacheLine* const oldest = tags_.peek(partial_lines_.front());
  partial_lines_.pop();
  if (oldest == nullptr || oldest->partly_written() == 0) return;
  write_back(cause, oldest->address(), oldest->dirty, oldest->partly_written());
  oldest->valid |= std::exchange(oldest->dirty, SectorMask{0});
}

void L2Slice::preload(Address line, unsigned channel, Counters& counters) {
  const TagArray::Place place = place_of(line, channel);
  tags_.erase(place);
  if (map_.partition_of_channel(channel) != partition_) return;
  tags_.insert(place, {.access = {line}, .kind = RequestKind::write}, counters).valid =
      all_sectors(Address{1} << line_shift_);
}

void L2Slice::clear() {
  tags_.clear();
  partial_lines_.pop(partial_lines_.size());
}

}  // namespace warpsim
