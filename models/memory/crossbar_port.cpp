#include "models/memory/crossbar_port.h"

#include "models/memory/parameters.h"
#include "models/memory/time_order.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kMissQueue{{.key = "l1.miss_queue", .fallback = 512, .min = 1, .max = 65536,
    .doc = "Read requests, of up to a line each, that an SM can have in flight."}};
const Param<unsigned> kCopyQueue{{.key = "l1.copy_queue", .fallback = 512, .min = 1, .max = 65536,
    .doc = "Read requests that an SM can have in flight for copies that go past L1 into shared memory."}};
const Param<unsigned> kWriteQueue{{.key = "l1.write_queue", .fallback = 256, .min = 1, .max = 65536,
    .doc = "Writes and atomics, of up to a line each, that an SM can have in flight."}};
const Param<double> kReadWidth{{.key = "crossbar.read_bytes_per_cycle", .fallback = 64, .min = 0.1, .max = 4096,
    .unit = Unit::bytes_per_cycle, .doc = "Data that one SM can receive from L2."}};
const Param<double> kWriteWidth{{.key = "crossbar.write_bytes_per_cycle", .fallback = 32, .min = 0.1, .max = 4096,
    .unit = Unit::bytes_per_cycle, .doc = "Data that one SM can send to L2. It sends at most one request a cycle."}};
const Param<unsigned> kMergedLines{{.key = "l1.write_merge_lines", .fallback = 0, .min = 0, .max = kMostMergedLines,
    .doc = "Latest written lines that a further store can join, so that they reach L2 as one request."}};
const Param<unsigned> kMergeCycles{{.key = "l1.write_merge_cycles", .fallback = 100, .min = 0, .max = kLongestWindow,
    .unit = Unit::cycles, .doc = "How long after a line's first store another can join it."}};
// clang-format on

const Counter kMergedWrites{{"l1.merged_writes", "lines", "Lines of stores that joined an earlier write."}};
const Counter kOutBusy{{"crossbar.out_busy", "1/1024 cycles", "Time that the SMs' ports to L2 were busy."}};
const Counter kInBusy{{"crossbar.in_busy", "1/1024 cycles", "Time that the SMs' ports from L2 were busy."}};

}  // namespace

CrossbarPort::CrossbarPort(const Config& config, unsigned sm)
    : sm_(static_cast<std::uint16_t>(sm)),
      queues_{Queue(config[kMissQueue]), Queue(config[kCopyQueue]), Queue(config[kWriteQueue])},
      miss_queue_(config[kMissQueue]),
      out_flit_ticks_(to_ticks(kSectorBytes / config[kWriteWidth])),
      in_flit_ticks_(to_ticks(kSectorBytes / config[kReadWidth])),
      tlb_(config),
      merged_lines_(config[kMergedLines]),
      merge_cycles_(config[kMergeCycles]) {}

std::uint32_t CrossbarPort::send(RequestKind kind, const LineAccess& access, Cycle now, Launch& launch,
                                 Counters& counters, CacheLine* fills) {
  const auto number = static_cast<std::uint32_t>(requests_.size());
  Request& request = add(kind, now, launch, fills);
  request.access = access;
  admit(request, counters);
  return number;
}

void CrossbarPort::read(Address line, SectorMask sectors, Cycle now, Launch& launch, Counters& counters,
                        CacheLine* fills) {
  Request& request = add(RequestKind::read, now, launch, fills);
  request.access.line = line;
  request.access.sectors = sectors;
  admit(request, counters);
}

// Filled in place, as copying one that was just made would wait for the stores that made it.
[[gnu::always_inline]] inline Request& CrossbarPort::add(RequestKind kind, Cycle now, Launch& launch,
                                                         CacheLine* fills) {
  Request& request = requests_.emplace_back();
  prefetch_soon(&request + 4);
  request.launch = &launch;
  request.fills = fills;
  request.sent = now;
  request.sm = sm_;
  request.kind = kind;
  return request;
}

[[gnu::always_inline]] inline void CrossbarPort::admit(Request& request, Counters& counters) {
  const RequestKind kind = request.kind;
  const Ticks out = most(request.flits_out() * out_flit_ticks_, kTicksPerCycle);
  const Ticks in = request.flits_in() * in_flit_ticks_;
  const Cycle leaves = to_l2_.reserve(request.sent, out);
  // The way back is reserved now, while requests are still in order.
  request.reply = returns_data(kind) ? most(leaves, from_l2_.reserve(request.sent, in)) : leaves;
  counters[kOutBusy] += out;
  counters[kInBusy] += in;
  if (kind == RequestKind::fetch) return;
  Queue& queue = queues_[queue_of(kind)];
  prefetch_soon(queue.next() + kHostLineBytes / sizeof(Cycle));
  queue.take(kNever);
  const Translation translation = tlb_.translate(request.access.line, request.sent);
  request.translation = translation;
  needs_translation_ |= translation != Translation::hit;
}

bool CrossbarPort::merge_write(const LineAccess& access, Cycle now, Counters& counters) {
  if (merged_lines_ == 0) return false;
  const auto mark = static_cast<std::uint8_t>(scramble(access.line) | 1);
  const unsigned stride = round_up(merged_lines_, kByteLanes);
  for (auto found = find_bytes(write_marks_.data(), stride, mark); found != 0; found &= found - 1) {
    Request& request = requests_[writes_[lowest_bit(found)]];
    LineAccess& merged = request.access;
    if (merged.line != access.line || now > request.sent + merge_cycles_) continue;
    const unsigned flits = request.flits_out();
    const unsigned whole = (merged.sectors & ~merged.partial) | (access.sectors & ~access.partial);
    const unsigned bytes = merged.partial_bytes + access.partial_bytes;
    merged.sectors |= access.sectors;
    const bool complete = bytes >= count_sectors(merged.sectors & ~whole) * kSectorBytes;
    merged.partial = static_cast<SectorMask>(complete ? 0 : merged.sectors & ~whole);
    merged.partial_bytes = static_cast<std::uint16_t>(complete ? 0 : bytes);
    if (request.flits_out() > flits) {
      const Ticks out = (request.flits_out() - flits) * out_flit_ticks_;
      request.reply = most(request.reply, to_l2_.reserve(now, out));
      counters[kOutBusy] += out;
    }
    ++counters[kMergedWrites];
    return true;
  }
  if (room_at(RequestKind::write) > now) return false;
  write_marks_[next_write_] = mark;
  writes_[next_write_] = static_cast<std::uint32_t>(requests_.size());
  next_write_ = next_write_ + 1 == merged_lines_ ? 0 : next_write_ + 1;
  return false;
}

void CrossbarPort::prefetch_state() const {
  if (requests_.empty()) return;
  prefetch(requests_.data(), requests_.size() * sizeof(Request));
  for (const Queue& queue : queues_) {
    const auto entries = least(requests_.size() + kHostLineBytes / sizeof(Cycle), queue.places_from(queue.answered));
    prefetch(queue.answered, entries * sizeof(Cycle));
  }
  tlb_.prefetch_entries();
}

void CrossbarPort::take_replies() {
  for (const Request& request : requests_) prefetch_soon(request.fills);
  Cycle unanswered = kUnanswered;
  for (const Request& request : requests_) {
    if (request.kind != RequestKind::fetch) {
      Queue& queue = queues_[queue_of(request.kind)];
      *queue.answered = request.reply;
      queue.answered = queue.after(queue.answered);
    }
    // The line may have been evicted, or have asked for more, since.
    if (request.fills != nullptr && request.fills->ready == unanswered) request.fills->set_ready(request.reply);
    writes_done_ = most(writes_done_, returns_data(request.kind) ? 0 : request.reply);
    ++unanswered;
  }
}

void CrossbarPort::forget() {
  requests_.clear();
  write_marks_ = {};
  needs_translation_ = false;
}

void CrossbarPort::limit_misses(std::size_t lines) {
  const std::size_t entries = std::clamp<std::size_t>(lines, 1, miss_queue_);
  Queue& queue = queues_[queue_of(RequestKind::read)];
  if (queue.places() == entries) return;
  queue = Queue(entries);
}

}  // namespace warpsim
