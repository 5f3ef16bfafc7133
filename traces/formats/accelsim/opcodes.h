// What a machine (SASS) opcode means to the timing model.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "traces/stream/op.h"
#include "traces/stream/record.h"

namespace warpsim::formats::accelsim {

struct MachineOpcode {
  Op op;                       // class, detail, amount and result width
  std::optional<Space> space;  // none for a generic access, whose addresses decide
  unsigned bytes = 0;          // per lane; 0 to take the trace's width
  LaneMask address_lanes = kAllLanes;
  // A trace names only the first register of a wide operand.
  std::array<std::uint8_t, 4> source_widths{1, 1, 1, 1};
  bool known = true;
};

// Ends the text of an instruction whose opcode is not known, so that reports show it and results can count it.
inline constexpr std::string_view kUnknownMark = " (unknown opcode)";
inline bool is_unknown(const Site& site) { return site.text.ends_with(kUnknownMark); }

// An opcode that is not known gets the class of those that it resembles.
MachineOpcode machine_opcode(std::string_view opcode, bool has_result, bool has_addresses);

// Whether the opcode's line has fields of its own where the width would be (GMMA and TMA in tracer version 6).
bool has_own_fields(std::string_view opcode);

}  // namespace warpsim::formats::accelsim
