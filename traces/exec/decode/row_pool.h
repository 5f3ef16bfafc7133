// Hands out the rows of a kernel: its constants, and the registers that are not the program's own.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "traces/exec/decode/kernel_code.h"

namespace warpsim::exec {

class RowPool {
 public:
  explicit RowPool(KernelCode& code);

  Slot add_registers(Width width, std::uint32_t count = 1);  // the first of `count` in a row
  Slot constant(std::uint64_t bits, Width width);
  Slot parameter(std::uint32_t offset, ptx::Type type, Width width);
  Slot special(const SpecialRegister& special, Width width);

  // A row that is good until `release_scratch`, so for one instruction.
  Slot scratch(Width width);
  void release_scratch() { scratch_used_ = {}; }

 private:
  Slot add_constant(Width width);

  KernelCode& code_;
  std::map<std::pair<std::uint64_t, Width>, Slot> constants_;
  std::map<std::tuple<std::uint32_t, ptx::Type, Width>, Slot> parameters_;
  std::array<std::vector<Slot>, kWidthCount> scratch_;
  std::array<std::size_t, kWidthCount> scratch_used_{};
};

}  // namespace warpsim::exec
