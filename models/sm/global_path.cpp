#include "models/sm/global_path.h"

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kWavefrontCycles{{.key = "l1.wavefront_cycles", .fallback = 1, .min = 1, .max = 64,
    .unit = Unit::cycles, .doc = "Time that L1 takes to deliver 128 bytes of global or local data."}};

const Counter kGlobalHits{{"l1.global_load_hits", "sectors", "Sectors of global loads that were in L1 or on their way.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"}};
const Counter kGlobalMisses{{"l1.global_load_misses", "sectors", "Sectors of global loads that were asked of L2."}};
const Counter kLocalHits{{"l1.local_load_hits", "sectors", "Sectors of local loads that were in L1 or on their way."}};
const Counter kLocalMisses{{"l1.local_load_misses", "sectors", "Sectors of local loads that were asked of L2."}};
const Counter kWavefronts{{"l1.wavefronts", "wavefronts", "Cycles of the L1 data banks spent on other than shared memory."}};
// clang-format on

// Data that has arrived still passes through the banks. A bulk copy's does so as it comes.
std::uint32_t read_out_cycles(const GlobalPath::Entry& entry) {
  return entry.work.counted ? kCyclesPerWavefront * (std::max(entry.work.wavefronts, 1U) - 1) : 0;
}

RequestKind request_for(GlobalPath::Action action) {
  using enum GlobalPath::Action;
  if (action == atomic) return RequestKind::atomic;
  if (action == reduction) return RequestKind::reduction;
  return action == load_from_l2 ? RequestKind::read : RequestKind::write;
}

}  // namespace

GlobalPath::GlobalPath(const Config& config, unsigned sm, Port& data_port)
    : port_(config, sm),
      cache_(config, port_),
      data_port_(data_port),
      hit_latency_(config[kL1Latency]),
      wavefront_cycles_(config[kWavefrontCycles]) {}

void GlobalPath::push(const Entry& entry, std::span<const LineAccess> lines, Cycle now) {
  if (head_ == entries_.size()) next_cycle_ = std::max(now, tags_free_);
  entries_.push_back(entry);
  for (const LineAccess& line : lines) lines_.push_back(line);
  ++queued_[entry.sub_core];
}

void GlobalPath::await_reply(const Ticket& ticket, std::uint32_t request, Cycle earliest) {
  needs_.push_back(request);
  waiters_.push_back({ticket, earliest, static_cast<std::uint32_t>(needs_.size()), 0});
}

int GlobalPath::advance(Cycle now, unsigned thread) {
  Entry& entry = entries_[head_];
  Counters& counters = entry.launch->stats[thread].counters;
  if (!head_started_) {
    head_started_ = true;
    counters[kWavefronts] += entry.work.wavefronts * wavefront_cycles_;
    tags_free_ = data_port_.reserve(now, entry.work.wavefronts * wavefront_cycles_ * kTicksPerCycle);
    const bool leaves_at_once = entry.ticket.kind == Ticket::Kind::drain;
    const Cycle through = hit_latency_ + read_out_cycles(entry);
    entry.done = std::max(entry.done, leaves_at_once ? now : tags_free_ + through);
  }
  for (; entry.work.lines > 0; --entry.work.lines, ++head_line_) {
    if (serve_line(entry, lines_[head_line_], now, counters)) continue;
    next_cycle_ = port_.room_at(entry.work.action == Action::load ? RequestKind::read : request_for(entry.work.action));
    return -1;
  }
  if (entry.work.action == Action::fence) cache_.invalidate();
  entry.done = std::max(entry.done, now);
  retire(entry);

  const unsigned sub_core = entry.sub_core;
  --queued_[sub_core];
  head_started_ = false;
  tags_free_ = std::max(tags_free_, now + 1);
  next_cycle_ = tags_free_;
  if (++head_ == entries_.size()) {
    entries_.clear();
    lines_.clear();
    head_ = head_line_ = 0;
    next_cycle_ = kNever;
  }
  return static_cast<int>(sub_core);
}

bool GlobalPath::serve_line(Entry& entry, const LineAccess& access, Cycle now, Counters& counters) {
  if (entry.work.action == Action::load) return load_line(entry, access, now, counters);
  const RequestKind kind = request_for(entry.work.action);
  if (port_.room_at(kind) > now) return false;
  const std::uint32_t request = port_.send(kind, access, now, *entry.launch, counters);
  if (entry.ticket.kind != Ticket::Kind::drain) head_needs_.push_back(request);
  if (entry.work.action == Action::store) {
    cache_.store(access, entry.work.local, counters);
  } else if (entry.work.action != Action::load_from_l2) {
    cache_.drop(access.line);
  } else if (entry.work.counted) {
    counters[kGlobalMisses] += count_sectors(access.sectors);
  }
  return true;
}

bool GlobalPath::load_line(Entry& entry, const LineAccess& access, Cycle now, Counters& counters) {
  const auto outcome = cache_.load(access, now, *entry.launch, counters);
  if (!outcome) return false;
  const unsigned misses = count_sectors(access.sectors) - outcome->hits;
  counters[entry.work.local ? kLocalHits : kGlobalHits] += outcome->hits;
  counters[entry.work.local ? kLocalMisses : kGlobalMisses] += misses;
  if (outcome->ready >= kUnanswered) {
    head_needs_.push_back(static_cast<std::uint32_t>(outcome->ready - kUnanswered));
  } else {
    entry.done = std::max(entry.done, outcome->ready + read_out_cycles(entry));
  }
  if (cache_.prefetches()) {
    cache_.prefetch_after({access.line, entry.pc, entry.ticket.warp, misses == 0}, now, *entry.launch, counters);
  }
  return true;
}

void GlobalPath::retire(const Entry& entry) {
  if (head_needs_.empty() && entry.work.action != Action::fence) {
    completions_.push_back({entry.ticket, entry.done + entry.work.extra_latency});
    return;
  }
  needs_.insert(needs_.end(), head_needs_.begin(), head_needs_.end());
  head_needs_.clear();
  waiters_.push_back({entry.ticket, entry.done, static_cast<std::uint32_t>(needs_.size()), entry.work.extra_latency,
                      read_out_cycles(entry)});
}

void GlobalPath::take_replies(Cycle now) {
  port_.take_replies();
  std::size_t need = 0;
  for (const Waiter& waiter : waiters_) {
    Cycle done = waiter.ticket.kind == Ticket::Kind::fence ? std::max(waiter.done, port_.writes_done()) : waiter.done;
    for (; need < waiter.needs_end; ++need) {
      done = std::max(done, port_.reply_to(needs_[need]) + waiter.read_out);
    }
    completions_.push_back({waiter.ticket, done + waiter.extra_latency});
  }
  waiters_.clear();
  needs_.clear();
  if (head_ < entries_.size()) {
    for (const std::uint32_t request : head_needs_) {
      entries_[head_].done = std::max(entries_[head_].done, port_.reply_to(request));
    }
    head_needs_.clear();
    if (next_cycle_ == kNever) next_cycle_ = now;
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(head_));
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(head_line_));
    head_ = head_line_ = 0;
  }
  port_.forget();
}

}  // namespace warpsim
