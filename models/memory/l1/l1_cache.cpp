#include "models/memory/l1/l1_cache.h"

#include "models/core/histogram.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kWays{{.key = "l1.ways", .fallback = 32, .min = 1, .max = kMaxWays,
    .doc = "L1 associativity. What the carve-out leaves is rounded down to whole sets, and is at least one."}};
const Param<std::string> kReplacement{{.key = "l1.replacement", .fallback = "same_way",
    .choices = names_of<ReplacementPolicy>, .doc = "L1 replacement policy."}};
const Param<std::string> kBypass{{.key = "l1.bypass", .fallback = "hinted", .choices = names_of<BypassPolicy>,
    .doc = "Which misses get no line in L1. `always` turns it off."}};
const Param<std::string> kPrefetcher{{.key = "l1.prefetcher", .fallback = std::string(kNoPolicy),
    .choices = none_or_names_of<Prefetcher>, .doc = "Prefetches into L1. Real cards have none."}};
const Param<std::string> kL2Prefetcher{{.key = "l2.prefetcher", .fallback = std::string(kNoPolicy),
    .choices = none_or_names_of<Prefetcher>, .doc = "Prefetches into L2, from the loads that each SM sends there."}};
const Param<unsigned> kMissQueue{{.key = "l1.miss_queue", .fallback = 512, .min = 1, .max = 65536,
    .doc = "Read requests, of up to a line each, that an SM can have in flight. Each also needs a line of L1."}};
const Param<unsigned> kCopyQueue{{.key = "l1.copy_queue", .fallback = 512, .min = 1, .max = 65536,
    .doc = "Requests that an SM can have in flight for copies past L1 into shared memory, and for prefetches into L2."}};
const Param<unsigned> kWriteQueue{{.key = "l1.write_queue", .fallback = 256, .min = 1, .max = 65536,
    .doc = "Writes and atomics, of up to a line each, that an SM can have in flight."}};
const Param<bool> kIdeal{{.key = "l1.ideal", .doc = "For limit studies: every load that may use L1 hits there."}};

const Counter kGlobalHits{{"l1.global_load_hits", "sectors", "Sectors of global loads that were in L1 or on their way.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"}};
const Counter kGlobalMisses{{"l1.global_load_misses", "sectors", "Sectors of global loads that were asked of L2."}};
const Counter kLocalHits{{"l1.local_load_hits", "sectors", "Sectors of local loads that were in L1 or on their way."}};
const Counter kLocalMisses{{"l1.local_load_misses", "sectors", "Sectors of local loads that were asked of L2."}};
const Counter kEvictions{{"l1.evictions", "lines", "Lines that made room for others in L1."}};
const Counter kMergedWrites{{"l1.merged_writes", "lines", "Lines of stores that joined an earlier write."}};
const Counter kPrefetchedSectors{{"l1.prefetched_sectors", "sectors", "Sectors that prefetches into L1 asked L2 for."}};
const LatencyHistogram kMissLatency{"l1.miss_latency", "reads from L1 to L2"};
// clang-format on

}  // namespace

L1Cache::L1Cache(const Config& config, Wires::Sm& wires, unsigned sm)
    : port_(config, wires),
      line_shift_(lowest_bit(config[kL1LineBytes])),
      ideal_(config[kIdeal]),
      reads_(config[kMissQueue]),
      copies_(config[kCopyQueue]),
      writes_(config[kWriteQueue]),
      bypass_(make_policy<BypassPolicy>(config[kBypass], {config, Level::l1})),
      prefetcher_(make_optional_policy<Prefetcher>(config[kPrefetcher], {config, config[kL1LineBytes]})),
      l2_prefetcher_(make_optional_policy<Prefetcher>(config[kL2Prefetcher], {config, config[kL1LineBytes]})),
      observers_(config, Level::l1, sm),
      l2_latency_(config[kL2Latency]),
      write_buffer_(config),
      config_(config) {
  evictions_heard_ = bypass_->hears_evictions();
}

void L1Cache::reset(std::uint32_t carveout) {
  if (tags_ && carveout == carveout_) return tags_->clear();
  carveout_ = carveout;
  const std::uint32_t size = config_[kL1Size], ways = config_[kWays];
  const std::uint32_t bytes = size - (config_[kUnifiedL1] ? std::min(carveout, size) : 0);
  const unsigned sets = std::max((bytes >> line_shift_) / ways, 1U);
  reads_.set_count(std::min(config_[kMissQueue], sets * ways));
  tags_.emplace(config_, config_[kReplacement], kReplacement.key(), sets, ways);
}

L1Cache::Outcome L1Cache::load(const Request& request, bool local, Waiter waiter, Cycle now) {
  unsigned missing = 0;
  const Outcome outcome = ideal_ ? Outcome::done : look_up(request, waiter, now, missing);
  if (outcome == Outcome::stalls) return outcome;
  Counters& counters = request.counters(stats_);
  const bool hit = missing == 0;
  if (waiter == kNobody) {
    counters[kPrefetchedSectors] += missing;
    return outcome;
  }
  counters[local ? kLocalHits : kGlobalHits] += count_sectors(request.access.sectors) - missing;
  counters[local ? kLocalMisses : kGlobalMisses] += missing;
  observers_.tell(request, now, hit, counters);
  if (listener_ != nullptr) {
    listener_->on_l1(
        {hit ? L1Event::Kind::hit : L1Event::Kind::miss, request.warp, request.access.line, now, counters});
  }
  if (prefetcher_ != nullptr) prefetch(*prefetcher_, RequestKind::read, request, hit, now);
  if (l2_prefetcher_ != nullptr && !hit) prefetch(*l2_prefetcher_, RequestKind::prefetch, request, hit, now);
  return outcome;
}

// Sets `missing` to the number of sectors that it asks L2 for.
L1Cache::Outcome L1Cache::look_up(const Request& request, Waiter waiter, Cycle now, unsigned& missing) {
  idle_windows_ = 0;
  const TagArray::Place place = place_of(request.access.line);
  if (!reads_.any()) {
    const CacheLine* const line = tags_->peek(place);
    if (line == nullptr || (request.access.sectors & ~line->valid) != 0) return Outcome::stalls;
  }
  CacheLine* line = tags_->find(place, request, request.hints.l1);
  const auto absent = static_cast<SectorMask>(request.access.sectors & ~(line != nullptr ? line->valid : 0U));
  Request* awaited = nullptr;
  if (absent == 0) {
    if (!line->awaits(request.access.sectors, misses_)) return Outcome::done;
    awaited = &misses_[line->miss];
  } else {
    missing = count_sectors(absent);
    Request& miss = open(request, {place.line, absent}, now);
    port_.send(miss, now, request.counters(stats_));
    if (line == nullptr) line = allocate(request, place, now);
    if (line != nullptr) line->expect(miss, misses_);
    awaited = &miss;
  }
  if (waiter == kNobody) return Outcome::done;
  misses_.add_waiter(*awaited, waiter);
  return Outcome::waits;
}

[[gnu::noinline, gnu::flatten]] L1Cache::Outcome L1Cache::store(const Request& request, bool local, Cycle now) {
  const LineAccess& access = request.access;
  Counters& counters = request.counters(stats_);
  if (write_buffer_.merge(access)) {
    ++counters[kMergedWrites];
  } else if (!writes_.any()) {
    return Outcome::stalls;
  } else if (!write_buffer_.exists() || (access.sectors & ~access.partial) == all_sectors(Address{1} << line_shift_)) {
    port_.send(open(request, access, now), now, counters);
  } else {
    if (write_buffer_.full()) send_oldest_write(now);
    write_buffer_.add(open(request, access, now), now);
  }

  // Whole sectors are kept. A stack is private to its thread, so there the bytes beside those written do not matter.
  const auto kept = static_cast<SectorMask>(local ? access.sectors : access.sectors & ~access.partial);
  CacheLine* line = nullptr;
  if (kept != 0) line = tags_->find(place_of(access.line), request, request.hints.l1);
  observers_.tell(request, now, line != nullptr, counters);
  if (line == nullptr && kept != 0) line = allocate(request, place_of(access.line), now);
  if (line != nullptr) line->valid |= kept;
  return Outcome::done;
}

[[gnu::noinline]] L1Cache::Outcome L1Cache::pass_on(const Request& request, bool counted, Waiter waiter, Cycle now) {
  if (!credits_for(request.kind).any()) return Outcome::stalls;
  Counters& counters = request.counters(stats_);
  Request& sent = open(request, request.access, now);
  port_.send(sent, now, counters);
  observers_.tell(request, now, false, counters);
  if (carries_data(request.kind)) tags_->erase(place_of(request.access.line));
  if (waiter != kNobody) misses_.add_waiter(sent, waiter);
  if (reads_data(request.kind) && counted) {
    counters[kGlobalMisses] += count_sectors(request.access.sectors);
    if (l2_prefetcher_ != nullptr) prefetch(*l2_prefetcher_, RequestKind::prefetch, request, false, now);
  }
  return waiter != kNobody ? Outcome::waits : Outcome::done;
}

Request& L1Cache::fetch(const Request& request, Cycle now) {
  Request& sent = open(request, request.access, now);
  port_.send(sent, now, request.counters(stats_));
  return sent;
}

Request& L1Cache::open(const Request& request, const LineAccess& access, Cycle now) {
  if (request.kind != RequestKind::fetch) credits_for(request.kind).spend();
  ++request.stats(stats_).sm_requests;
  return misses_.open(request, access, now);
}

// Null if the request bypasses the cache.
CacheLine* L1Cache::allocate(const Request& request, TagArray::Place place, Cycle now) {
  Counters& counters = request.counters(stats_);
  if (bypass_->bypasses(request, counters)) return nullptr;
  return &tags_->insert(place, request, counters, request.hints.l1, [&](const CacheLine& evicted) {
    ++counters[kEvictions];
    if (!evictions_heard_) return;
    bypass_->on_evict(evicted);
    if (listener_ != nullptr)
      listener_->on_l1({L1Event::Kind::eviction, evicted.warp, evicted.address(), now, counters});
  });
}

// Guesses that find their queue full are dropped.
[[gnu::noinline]] void L1Cache::prefetch(Prefetcher& prefetcher, RequestKind kind, const Request& cause, bool hit,
                                         Cycle now) {
  guesses_.clear();
  prefetcher.on_load({cause.access.line, cause.pc, cause.warp, hit, cause.block}, guesses_, cause.counters(stats_));
  Request request = cause;
  request.kind = kind;
  for (const Address guess : guesses_) {
    request.access = {(guess & kAddressMask) >> line_shift_ << line_shift_ | cause.launch->space,
                      all_sectors(Address{1} << line_shift_)};
    kind == RequestKind::read ? load(request, false, kNobody, now) : pass_on(request, false, kNobody, now);
  }
}

const Request& L1Cache::take_reply(Cycle now) {
  const Request& reply = port_.take_reply();
  LaunchStats& stats = reply.stats(stats_);
  --stats.sm_requests;
  if (reply.kind != RequestKind::fetch) credits_for(reply.kind).refund();
  if (reads_data(reply.kind)) kMissLatency.add(reply.age(now), stats.counters);
  // A launch's fixed end cost covers one unloaded trip, so only a backlog of writes or prefetches makes it longer.
  if (reply.kind != RequestKind::fetch) stats.last_activity = most(stats.last_activity, now - l2_latency_);
  return reply;
}

void L1Cache::send_writes(Cycle cycle, Cycle now) {
  while (!write_buffer_.empty() && next_write() <= cycle) send_oldest_write(now);
}

[[gnu::noinline]] void L1Cache::send_oldest_write(Cycle now) {
  Request& write = write_buffer_.take_oldest();
  port_.send(write, now, write.counters(stats_));
}

}  // namespace warpsim
