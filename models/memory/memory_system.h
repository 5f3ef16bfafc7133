// Everything beyond the SMs. It answers each window's requests once the SMs have run that window.
#pragma once

#include <span>
#include <vector>

#include "models/memory/crossbar_port.h"
#include "models/memory/gpc_port.h"
#include "models/memory/l2_section.h"

namespace warpsim {

// A window takes three steps: `accept` each SM that has requests, `route` every GPC, then `serve` every section.
// Different GPCs, and then different sections, may be handled at once.
class MemorySystem {
 public:
  explicit MemorySystem(const Config& config);

  // No reply comes sooner than this after its request.
  [[nodiscard]] Cycle least_latency() const { return least_latency_; }
  [[nodiscard]] unsigned gpcs() const { return static_cast<unsigned>(gpcs_.size()); }
  [[nodiscard]] unsigned sections() const { return map_.sections(); }

  // SMs must come in a fixed order, as that breaks ties.
  void accept(CrossbarPort& port);
  void route(unsigned gpc, Cycle window_start, unsigned thread);
  void serve(unsigned section, Cycle window_start, unsigned thread);

  // Data that a copy or memset wrote stays in L2.
  void preload(Address first, std::uint64_t bytes);
  void clear_caches();

 private:
  using Routed = L2Section::Routed;
  struct alignas(64) Gpc {
    GpcPort port;
    std::vector<std::span<Request>> accepted;
    std::vector<Request*> sorted;
    std::vector<std::vector<Routed>> by_section;
    bool routed = false;
  };
  struct Section {
    L2Section l2;
    std::vector<const Routed*> sorted;
  };

  AddressMap map_;
  SharedTlb tlb_;
  std::vector<unsigned> gpc_of_sm_;
  unsigned partitions_;
  Cycle least_latency_;
  Address line_bytes_;
  std::vector<Gpc> gpcs_;
  std::vector<Section> sections_;
};

}  // namespace warpsim
