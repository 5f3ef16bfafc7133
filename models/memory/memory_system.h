// Everything beyond the SMs, wired together.
#pragma once

#include <deque>
#include <vector>

#include "models/memory/dram/dram_channel.h"
#include "models/memory/l2/l2_slice.h"
#include "models/memory/network/gpc_port.h"
#include "models/memory/tlb/shared_tlb.h"

namespace warpsim {

// Which copy of a launch's stats each component counts in.
struct StatsLayout {
  StatsLayout(const Config& config, unsigned threads, bool by_unit);

  // With `by_unit` there is a copy for each SM, each slice, each channel, and then each GPC and the shared TLB.
  bool by_unit;
  unsigned first_slice, first_channel, first_gpc, tlb, copies;

  [[nodiscard]] unsigned of(unsigned unit, unsigned thread) const { return by_unit ? unit : thread; }
};

// Once the SMs have run to `end`, these steps bring the memory system there, in this order. Different GPCs, and
// different sections, may take a step at once. Nothing that they do reaches an SM sooner than `least_latency` later.
class MemorySystem {
 public:
  MemorySystem(const Config& config, const StatsLayout& layout);

  void translate(Cycle end);
  void pass_requests(unsigned gpc, Cycle end, unsigned thread);
  void run_section(unsigned number, Cycle end, unsigned thread);
  void pass_replies(unsigned gpc, Cycle end, unsigned thread);

  [[nodiscard]] Cycle least_latency() const { return least_latency_; }
  [[nodiscard]] unsigned gpcs() const { return static_cast<unsigned>(gpcs_.size()); }
  [[nodiscard]] unsigned sections() const { return map_.sections(); }
  // When it next has something to do, if the SMs send nothing more.
  [[nodiscard]] Cycle next_cycle() const;
  [[nodiscard]] Cycle next_reply_to(unsigned sm) const { return wires_.sms[sm].replies.next_cycle(); }
  // On the wires from and to the SMs: a measure of how busy it is.
  [[nodiscard]] std::size_t requests_in_flight() const;
  Wires::Sm& wires_of(unsigned sm) { return wires_.sms[sm]; }
  std::deque<DramChannel>& channels() { return channels_; }

  // Data that a copy or memset wrote stays in L2.
  void preload(Address first, std::uint64_t bytes);
  void preload_translations(Address first, std::uint64_t bytes) { tlb_.preload(first, bytes); }
  void clear_caches();
  void begin_launch(const L2Persistence& persistence);

 private:
  struct alignas(64) Section {
    std::vector<unsigned> slices, channels;
    Cycle next_cycle = kNever;
  };

  [[nodiscard]] Cycle next_cycle_of(const Section& section) const;

  StatsLayout layout_;
  Cycle least_latency_, section_step_;
  Address line_bytes_;
  AddressMap map_;
  Wires wires_;
  SharedTlb tlb_;
  std::deque<GpcPort> gpcs_;
  std::deque<L2Slice> slices_;
  std::deque<DramChannel> channels_;
  std::vector<Section> sections_;
};

}  // namespace warpsim
