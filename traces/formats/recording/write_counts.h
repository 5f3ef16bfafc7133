// Counts the signals and atomics that have reached each address. A recording has no values, so this is how it knows
// which write ended a wait. Counts become visible when the executor's values would: in a domain at once, and to
// other domains when the window ends.
#pragma once

#include <unordered_map>
#include <vector>

#include "traces/formats/recording/roles.h"
#include "traces/formats/recording/stream_codec.h"

namespace warpsim::formats {

class WriteCounts {
  using Counts = std::unordered_map<Address, std::uint32_t>;
  struct Domain {
    Counts stores, updates;  // of this window
  };

 public:
  // What one block sees and adds.
  class View {
   public:
    View(WriteCounts& counts, std::uint32_t domain) : counts_(counts), domain_(counts.domains_[domain]) {}

    void count(const Role& role, std::span<const Record> records, const Address* lists);
    [[nodiscard]] LaneCounts seen(const Record& poll, const Address* lists) const;
    // Counts writes that never happened, so that the poll sees `writes`.
    void grant(const Record& poll, const Address* lists, const LaneCounts& writes);

   private:
    [[nodiscard]] std::uint32_t seen_at(Space space, Address address) const;

    const WriteCounts& counts_;
    Domain& domain_;
    Counts shared_;
  };

  explicit WriteCounts(const Roles& roles) : roles_(roles) {}

  void begin(const MachineView& machine) { domains_.resize(roles_.polls() ? machine.sm_count : 1); }
  View view(std::uint32_t domain) { return {*this, roles_.polls() ? domain : 0}; }
  void end_window();

 private:
  const Roles& roles_;
  Counts committed_;
  std::vector<Domain> domains_{1};
};

}  // namespace warpsim::formats
