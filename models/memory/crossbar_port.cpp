#include "models/memory/crossbar_port.h"

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kMissQueue{{.key = "l1.miss_queue", .fallback = 512, .min = 1, .max = 65536,
    .doc = "Read requests, of up to a line each, that an SM can have in flight."}};
const Param<unsigned> kWriteQueue{{.key = "l1.write_queue", .fallback = 256, .min = 1, .max = 65536,
    .doc = "Writes and atomics, of up to a line each, that an SM can have in flight."}};
const Param<double> kReadWidth{{.key = "crossbar.read_bytes_per_cycle", .fallback = 64, .min = 0.1, .max = 4096,
    .unit = Unit::bytes_per_cycle, .doc = "Data that one SM can receive from L2."}};
const Param<double> kWriteWidth{{.key = "crossbar.write_bytes_per_cycle", .fallback = 32, .min = 0.1, .max = 4096,
    .unit = Unit::bytes_per_cycle, .doc = "Data that one SM can send to L2. It sends at most one request a cycle."}};
// clang-format on

const Counter kOutBusy{{"crossbar.out_busy", "1/1024 cycles", "Time that the SMs' ports to L2 were busy."}};
const Counter kInBusy{{"crossbar.in_busy", "1/1024 cycles", "Time that the SMs' ports from L2 were busy."}};

}  // namespace

CrossbarPort::CrossbarPort(const Config& config, unsigned sm)
    : sm_(static_cast<std::uint16_t>(sm)),
      tlb_(config),
      queues_{Queue{std::vector<Cycle>(config[kMissQueue])}, Queue{std::vector<Cycle>(config[kWriteQueue])}},
      miss_queue_(config[kMissQueue]),
      out_flit_ticks_(to_ticks(kSectorBytes / config[kWriteWidth])),
      in_flit_ticks_(to_ticks(kSectorBytes / config[kReadWidth])) {}

std::uint32_t CrossbarPort::send(RequestKind kind, const LineAccess& access, Cycle now, Launch& launch,
                                 Counters& counters, CacheLine* fills) {
  const auto number = static_cast<std::uint32_t>(requests_.size());
  Request& request = requests_.emplace_back(Request{access, &launch, now, now, sm_, kind});
  const Ticks out = std::max(request.flits_out() * out_flit_ticks_, kTicksPerCycle);
  const Ticks in = request.flits_in() * in_flit_ticks_;
  request.reply = to_l2_.reserve(now, out);
  // The way back is reserved now, while requests are still in order.
  if (in != 0) request.reply = std::max(request.reply, from_l2_.reserve(now, in));
  counters[kOutBusy] += out;
  counters[kInBusy] += in;

  Cycle* entry = nullptr;
  if (kind != RequestKind::fetch) {
    Queue& queue = queues_[queue_of(kind)];
    entry = &queue.free_at[queue.next];
    *entry = kNever;
    if (++queue.next == queue.free_at.size()) queue.next = 0;
    request.translation = tlb_.translate(access.line, now);
    needs_translation_ |= request.translation != Translation::hit;
  }
  if (fills != nullptr) fills->set_ready(kUnanswered + number);
  waiting_.push_back({entry, fills});
  return number;
}

void CrossbarPort::take_replies() {
  for (std::size_t number = 0; number < requests_.size(); ++number) {
    const Request& request = requests_[number];
    const auto [entry, line] = waiting_[number];
    if (entry != nullptr) *entry = request.reply;
    // The line may have been evicted, or have asked for more, since.
    if (line != nullptr && line->ready == kUnanswered + number) line->set_ready(request.reply);
    if (!returns_data(request.kind)) writes_done_ = std::max(writes_done_, request.reply);
  }
}

void CrossbarPort::forget() {
  requests_.clear();
  waiting_.clear();
  needs_translation_ = false;
}

void CrossbarPort::limit_misses(std::size_t lines) {
  const std::size_t entries = std::clamp<std::size_t>(lines, 1, miss_queue_);
  Queue& queue = queues_[queue_of(RequestKind::read)];
  if (queue.free_at.size() == entries) return;
  queue = Queue{std::vector<Cycle>(entries)};
}

}  // namespace warpsim
