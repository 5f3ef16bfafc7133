// %tid, %clock and their kin.
#pragma once

#include <cstdint>
#include <string_view>

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

class Execution;
class WarpRunner;

// How often the value changes, which decides where it is kept.
enum class SpecialScope : std::uint8_t {
  launch,  // perhaps by lane, but the same in all warps: a constant row
  warp,    // a row that is filled when the warp starts
  thread,  // likewise, from the launch's table of thread indices
  moment,  // read each time
};

struct SpecialContext {
  const Execution& execution;
  WarpRunner* warp = nullptr;  // none at launch scope
  unsigned lane = 0;
  unsigned axis = 0;
};

struct SpecialRegister {
  std::string_view name;
  SpecialScope scope = SpecialScope::launch;
  std::uint64_t (*value)(const SpecialContext& context) = nullptr;

  [[nodiscard]] unsigned axis() const { return name[name.size() - 2] == '.' ? name.back() - 'x' : 0; }
};

const SpecialRegister* find_special_register(std::string_view name);
// Whether the code reads one whose name starts so. Not for those of scope `moment`.
bool reads_special(const KernelCode& code, std::string_view prefix);

void fill_launch_specials(Execution& execution);
void fill_warp_specials(WarpRunner& runner);
Operation reading_of(const SpecialRegister& special, Row result);

}  // namespace warpsim::exec
