#include "models/memory/tlb/shared_tlb.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr Address kPageTableRegion = Address{0xf0} << 40, kLevelRegion = Address{1} << 40;
constexpr Address kTableEntryBytes = 8, kLargestPage = 2 << 20;
constexpr unsigned kBitsPerLevel = 9;

// clang-format off
const Param<unsigned> kSecondEntries{{.key = "tlb.l2_entries", .fallback = 256, .min = 1, .max = 16384,
    .doc = "Entries in the TLB that all SMs share."}};
const Param<std::uint64_t> kSecondPage{{.key = "tlb.l2_page_bytes", .fallback = 32 << 20, .min = 4096, .max = 1 << 30,
    .unit = Unit::bytes, .power_of_two = true, .doc = "Memory that one entry of the shared TLB maps."}};
const Param<unsigned> kHitCycles{{.key = "tlb.l1_miss_cycles", .fallback = 10, .min = 0, .max = 100000,
    .unit = Unit::cycles, .doc = "Added by a miss in an SM's TLB that hits in the shared one."}};
const Param<unsigned> kWalkers{{.key = "tlb.walkers", .fallback = 64, .min = 1, .max = 4096,
    .doc = "Page walks that can be under way at once."}};
const Param<unsigned> kWalkQueue{{.key = "tlb.walk_queue", .fallback = 256, .min = 1, .max = 65536,
    .doc = "Waiting page walks among which the walk scheduler chooses. Later ones queue behind them."}};
const Param<unsigned> kWalkLevels{{.key = "tlb.walk_levels", .fallback = 1, .min = 1, .max = 4,
    .doc = "Levels of the page table that a walk reads, one after another. Those above are in the walkers' own cache."}};
const Param<std::string> kScheduler{{.key = "tlb.walk_scheduler", .fallback = "fcfs",
    .choices = names_of<WalkScheduler>, .doc = "Which waiting page walk goes next."}};
// clang-format on

const Counter kFirstMisses{{"tlb.l1_misses", "requests", "Requests that missed their SM's TLB."}};
const Counter kSecondMisses{{"tlb.l2_misses", "requests", "Requests that missed both TLBs and started a page walk."}};
const Counter kTableReads{{"tlb.walk_reads", "requests", "Reads of the page table that walkers sent to L2."}};
const Counter kWalkerWait{{"tlb.walk_queue_cycles", "cycles", "Time that page walks waited for a walker, summed."}};
const Counter kWalkCycles{{"tlb.walk_cycles", "cycles", "Time from each page walk's miss to its end, summed."}};

}  // namespace

SharedTlb::SharedTlb(const Config& config, Wires& wires)
    : wires_(wires),
      visible_walks_(config[kWalkQueue]),
      reads_per_walk_(config[kWalkLevels]),
      hit_cycles_(config[kHitCycles]),
      fixed_cycles_(config[kTlbMissLatency] - config[kDramLatency]),
      table_entry_bytes_(kTableEntryBytes * divide_up(config[kSecondPage], kLargestPage)),
      line_bytes_(config[kL1LineBytes]),
      entries_(config[kSecondEntries], config[kSecondPage]),
      walkers_(config[kWalkers]),
      scheduler_(make_policy<WalkScheduler>(config[kScheduler], {config})),
      observers_(config, Level::tlb, 0) {
  // tlb.miss_latency includes reading the last level from DRAM and the others from L2. Where it leaves no time even
  // for a hit in L2, the table counts as being on the chip.
  if (fixed_cycles_ <= config[kL2Latency]) reads_per_walk_ = 0;
  if (reads_per_walk_ != 0) {
    fixed_cycles_ -= std::min<Cycle>(fixed_cycles_, config[kDramLatency] + (reads_per_walk_ - 1) * config[kL2Latency]);
  }
  for (Wires::Sm& sm : wires.sms) requests_.connect(sm.to_tlb);
  for (unsigned walker = config[kWalkers]; walker > 0;) idle_walkers_.push_back(--walker);
}

void SharedTlb::run(Cycle end, unsigned stats) {
  stats_ = stats;
  for (const auto& event : requests_.take_before(end)) {
    take_replies_before(event.cycle() + 1);
    look_up(*event.item, event.cycle());
  }
  take_replies_before(end);
}

void SharedTlb::preload(Address first, std::uint64_t bytes) {
  const Address first_page = entries_.page_of(first);
  const Address end = std::min(entries_.page_of(first + bytes - 1) + 1, first_page + entries_.capacity());
  for (Address page = first_page; page < end; ++page) {
    if (entries_.find(page) == nullptr && !waiting_.contains(page)) entries_.insert(page, false);
  }
}

void SharedTlb::look_up(Request& request, Cycle now) {
  Counters& counters = request.counters(stats_);
  counters[kFirstMisses] += request.translation == Translation::miss ? 1 : 0;
  const Address page = entries_.page_of(request.access.line);
  const bool hit = entries_.find(page) != nullptr;
  observers_.tell(request, now, hit, counters);
  if (hit) return forward(request, now + hit_cycles_);

  std::vector<Request*>& waiting = waiting_[page];
  waiting.push_back(&request);
  if (waiting.size() > 1) return;
  ++counters[kSecondMisses];
  walks_.push() = {page, &request, now};
  start_walks(now);
}

void SharedTlb::forward(Request& request, Cycle cycle) {
  wires_.gpcs[wires_.gpc_of[request.sm]].translated.push(cycle, &request);
}

void SharedTlb::start_walks(Cycle now) {
  while (!walks_.empty() && !idle_walkers_.empty()) {
    const std::span visible = walks_.items().first(std::min<std::size_t>(walks_.size(), visible_walks_));
    const unsigned index = scheduler_->pick({visible, now, visible.front().request->counters(stats_)});
    if (index >= visible.size()) refuse_answer(kScheduler.key(), "pick", index, visible.size());
    const WaitingWalk walk = visible[index];
    std::shift_right(visible.begin(), visible.begin() + index + 1, 1);
    walks_.pop();
    walk.request->counters(stats_)[kWalkerWait] += now - walk.arrived;

    Walker& walker = walkers_[idle_walkers_.back()];
    walker = {{.launch = walk.request->launch,
               .pc = walk.request->pc,
               .kind = RequestKind::walk,
               .entry = idle_walkers_.back()},
              walk.page,
              reads_per_walk_,
              walk.arrived};
    walker.read.access.line = walk.request->access.line & ~kAddressMask;
    idle_walkers_.pop_back();
    if (reads_per_walk_ == 0) {
      wires_.walk_replies.push(now + fixed_cycles_, &walker.read);
    } else {
      read_table(walker, now + fixed_cycles_);
    }
  }
}

void SharedTlb::read_table(Walker& walker, Cycle cycle) {
  const unsigned level = --walker.reads_left;
  const Address index = walker.page >> level * kBitsPerLevel;
  const Address offset = index * (level == 0 ? table_entry_bytes_ : kTableEntryBytes) % kLevelRegion;
  const Address address =
      (walker.read.access.line & ~kAddressMask) | (kPageTableRegion + level * kLevelRegion + offset);
  walker.read.access = {address - address % line_bytes_,
                        static_cast<SectorMask>(1U << address % line_bytes_ / kSectorBytes)};
  walker.read.note_sent(cycle);
  ++walker.read.counters(stats_)[kTableReads];
  wires_.walk_reads.push(cycle, &walker.read);
}

void SharedTlb::take_replies_before(Cycle end) {
  for (Cycle now = 0; (now = wires_.walk_replies.next_cycle()) < end;) {
    Walker& walker = walkers_[wires_.walk_replies.pop()->entry];
    walker.reads_left > 0 ? read_table(walker, now) : finish_walk(walker, now);
  }
}

void SharedTlb::finish_walk(Walker& walker, Cycle now) {
  walker.read.counters(stats_)[kWalkCycles] += now - walker.asked;
  entries_.insert(walker.page, false);
  const auto waiting = waiting_.extract(walker.page);
  for (Request* request : waiting.mapped()) forward(*request, now);
  idle_walkers_.push_back(walker.read.entry);
  start_walks(now);
}

}  // namespace warpsim
