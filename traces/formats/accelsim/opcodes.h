// What a machine (SASS) opcode means to the timing model.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "traces/formats/accelsim/line_parts.h"
#include "traces/stream/op.h"
#include "traces/stream/record.h"

namespace warpsim::formats::accelsim {

// What each lane adds to one of an mbarrier's counts. `value` is its last register.
enum class Amount : std::uint8_t { none, one, minus_one, value, minus_value };
std::int32_t amount_of(Amount amount, std::uint64_t value);

struct MbarrierUse {
  Amount arrivals = Amount::none, bytes = Amount::none;
  bool initialises = false;
  bool drops = false;          // its arrivals also leave the later phases
  bool may_be_remote = false;  // its address says which block has the mbarrier
};

// Whether the op's last record names a phase of an mbarrier.
constexpr bool uses_phase(OpClass kind) {
  return kind == OpClass::signal || kind == OpClass::wait_signals || kind == OpClass::bulk_load;
}

struct MachineOpcode {
  Op op;                       // class, detail, amount and result width
  std::optional<Space> space;  // none for a generic access, whose addresses decide
  unsigned bytes = 0;          // per lane; 0 to take the trace's width
  LaneMask address_lanes = kAllLanes;
  // A trace names only the first register of a wide operand.
  std::array<std::uint8_t, 4> source_widths{1, 1, 1, 1};
  bool known = true;
  MbarrierUse mbarrier{};
  bool names_barrier = false;  // its line says which barrier, and for how many threads
  bool is_bulk = false;        // its line has the fields of a BulkCopy
};

// Ends the text of an instruction whose opcode is not known, so that reports show it and results can count it.
inline constexpr std::string_view kUnknownMark = " (unknown opcode)";
inline bool is_unknown(const Site& site) { return site.text.ends_with(kUnknownMark); }

// What an instruction's first line shows, beside its opcode.
struct Evidence {
  bool has_result = false, has_addresses = false;
  bool discards_result = false;  // it writes R255
  unsigned general_sources = 0;
  bool commits = true;  // a warpgroup product that closes its group. Where a trace does not say, each does.
  bool has_barrier_operands = false;
  LineOutline rest;
};

// An opcode that is not known, or whose line lacks what it needs, gets the class of those that it resembles.
MachineOpcode machine_opcode(std::string_view opcode, const Evidence& evidence);

// Whether the opcode's line has fields of its own where the width would be (GMMA and TMA in tracer version 6).
bool has_own_fields(std::string_view opcode);

}  // namespace warpsim::formats::accelsim
