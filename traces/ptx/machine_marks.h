// Machine code is executed as a PTX module of the same meaning (traces/sass), and a recording stores that module.
// A comment before the PTX of each machine instruction keeps what PTX cannot say:
//
//   //@ CLASS NUMBERS... | INSTRUCTION | why it is refused, if it is
#pragma once

#include <string>
#include <string_view>

#include "traces/ptx/machine_code.h"

namespace warpsim::ptx {

inline constexpr std::string_view kMachineHeading = "// warpsim machine code 1\n";

std::string mark_of(const Op& op, std::string_view instruction, std::string_view refusal);

// For a module that has been parsed, and starts with the heading. Gives its kernel the machine instructions, and the
// module their listing, to which the lines and texts of its instructions then refer. Throws InputError.
void read_machine_marks(Module& module);

}  // namespace warpsim::ptx
