#include "models/core/stall.h"

namespace warpsim {
namespace {

Counter stall_counter(std::string_view name, std::string_view meaning) {
  return Counter({name, "warp cycles", meaning});
}

const std::array<Counter, kStallCount> kStallCounters{
    stall_counter("stall.dependency", "Waiting for a fixed-latency arithmetic result."),
    stall_counter("stall.short_scoreboard", "Waiting for shared memory, a constant, a shuffle or a special function."),
    stall_counter("stall.long_scoreboard", "Waiting for global, local or texture memory."),
    stall_counter("stall.not_selected", "Ready, while the scheduler issued another warp."),
    stall_counter("stall.math_pipe", "Ready, while the arithmetic or tensor pipe it needs was busy."),
    stall_counter("stall.shared_queue", "Ready, while the queue for shared memory, shuffles or constants was full."),
    stall_counter("stall.global_queue", "Ready, while the queue for global and local memory was full."),
    stall_counter("stall.register_bank", "Reading more operands from one register bank than it has ports."),
    stall_counter("stall.branch", "Waiting for a branch to resolve or for lanes to reconverge."),
    stall_counter("stall.instruction_fetch", "Waiting for an instruction cache miss."),
    stall_counter("stall.barrier", "Waiting for other warps at a barrier."),
    stall_counter("stall.fence", "Waiting at a memory fence for earlier writes."),
    stall_counter("stall.async_wait", "Waiting for asynchronous copies, an mbarrier or asynchronous tensor work."),
    stall_counter("stall.sleep", "In nanosleep."),
    stall_counter("stall.drain", "Past its last instruction, with memory operations still to finish."),
};

}  // namespace

const Counter& counter_of(Stall reason) { return kStallCounters[static_cast<unsigned>(reason)]; }

SiteStats& SiteStats::operator+=(const SiteStats& other) {
  issued += other.issued;
  lanes += other.lanes;
  for (unsigned reason = 0; reason < kStallCount; ++reason) stall_cycles[reason] += other.stall_cycles[reason];
  requests += other.requests;
  sectors += other.sectors;
  ideal_sectors += other.ideal_sectors;
  bank_conflicts += other.bank_conflicts;
  return *this;
}

}  // namespace warpsim
