// Counts the signals and atomics that have reached each address. A recording has no values, so this is how it knows
// which write ended a wait. Counts become visible when the executor's values would: in a domain at once, and to
// other domains when the window ends.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "traces/formats/recording/roles.h"
#include "traces/formats/recording/stream_codec.h"

namespace warpsim::formats {

// One lane's cas or exch on global memory. It happens at the commit, in order with the window's writes.
struct Swap {
  enum class Claim : std::uint8_t { none, if_free, always };

  Address address = 0;
  Claim claim = Claim::none;  // on the lock there, which is free while it has had a write for each claim that won
  std::uint32_t seen = 0;     // these two are known once the window has ended
  bool won = false;
};

class WriteCounts {
  using Counts = std::unordered_map<Address, std::uint32_t>;
  struct Event {
    Address address = 0;
    std::uint32_t writes = 0;
    std::shared_ptr<Swap> swap{};
  };
  // Of this window.
  struct Domain {
    Counts stores;
    std::vector<Event> events;
  };

 public:
  // What one block sees and adds.
  class View {
   public:
    View(WriteCounts& counts, std::uint32_t domain) : counts_(counts), domain_(counts.domains_[domain]) {}

    void count(const Role& role, std::span<const Record> records, const Address* lists);
    [[nodiscard]] LaneCounts seen(const Record& poll, const Address* lists) const;
    // Null unless the poll is such a swap.
    std::shared_ptr<const Swap> swap(const Role& role, const Record& poll, const Address* lists, Swap::Claim claim);
    // Counts writes that never happened, so that the poll sees `writes`.
    void grant(const Record& poll, const Address* lists, const LaneCounts& writes);

   private:
    void add(Space space, Address address, std::uint32_t writes, bool at_once);
    [[nodiscard]] std::uint32_t seen_at(Space space, Address address) const;

    const WriteCounts& counts_;
    Domain& domain_;
    Counts shared_;
  };

  explicit WriteCounts(const Roles& roles) : roles_(roles) {}

  void begin(const MachineView& machine) { domains_.resize(roles_.polls() ? machine.sm_count : 1); }
  View view(std::uint32_t domain) { return {*this, roles_.polls() ? domain : 0}; }
  void end_window();
  [[nodiscard]] std::uint32_t committed(Address address) const;

 private:
  void settle(Swap& swap);

  const Roles& roles_;
  Counts committed_, claims_;
  std::vector<Domain> domains_{1};
};

}  // namespace warpsim::formats
